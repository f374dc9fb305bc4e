/** The guards that run a user's own code. They only declare it: `machines/modules` runs it. */
import { checked, duration, durationMs, mapping, text } from '../../wire/fields.js';
import { callGuard } from '../guard.js';

const LONGEST_TIMEOUT_MS = 30_000;

const MODULE_OPTIONS = mapping({
  module: text({ description: "The path of an ES module, from the config's folder." }),
  timeout: checked(
    duration({
      default: '1s',
      description: 'After this long on one call it is stopped, and the call denied.',
    }),
    (timeout) =>
      durationMs(timeout) > 0 && durationMs(timeout) <= LONGEST_TIMEOUT_MS
        ? []
        : [{ message: 'must be from 1ms to 30s' }],
  ),
});

export const userModule = callGuard({
  description: 'Lets your own code allow, block, rewrite or refer a call to a human.',
  isExternal: true,
  options: MODULE_OPTIONS,
  compile: () => ({}),
});

export const probe = callGuard({
  description: 'Shows the call to your own red-team evaluator, and blocks unless it says `resisted`.',
  floor: 'replace_result',
  isExternal: true,
  options: MODULE_OPTIONS,
  compile: () => ({}),
});
