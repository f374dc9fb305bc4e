import { callGuard } from '../guard.js';
import { MODULE_OPTIONS } from './module.js';

export const probe = callGuard({
  description: 'Shows the call to your own red-team evaluator, and blocks unless it says `resisted`.',
  floor: 'replace_result',
  isExternal: true,
  options: MODULE_OPTIONS,
  compile: () => ({}),
});
