import fc from 'fast-check';
import { change, DAY_MS, dayOf, isOpen, type Model } from '../model.js';
import { liveGrants } from '../model-asks.js';
import { move, type Step } from '../move.js';
import { MINUTE_MS } from '../policy.js';

const midnightAfter = ({ nowMs }: Model): number => (dayOf(nowMs) + 1) * DAY_MS;

function nextDeadline(known: Model): number {
  const open = [...Object.values(known.actions).filter(isOpen), ...liveGrants(known)];
  const deadlines = open.map(({ expiresAtMs }) => expiresAtMs);
  return deadlines.length > 0 ? Math.min(...deadlines) : known.nowMs + 1;
}

/** The instants at which a mistake of one millisecond would show, and some ordinary ones. */
const DESTINATIONS: Record<string, (known: Model) => number> = {
  'a little later': ({ nowMs }) => nowMs + 90_500,
  'one repeat window later': ({ nowMs }) => nowMs + 10 * MINUTE_MS,
  'just before a deadline': (known) => nextDeadline(known) - 1,
  'a deadline': nextDeadline,
  'just before midnight': (known) => midnightAfter(known) - 1,
  midnight: midnightAfter,
};

const jump = move(
  'jump',
  { to: fc.constantFrom(...Object.keys(DESTINATIONS)) },
  ({ to }): Step =>
    async ({ clock, models }) => {
      clock.nowMs = DESTINATIONS[to](models[0]);
      for (const model of models) {
        if (liveGrants(model).some(({ expiresAtMs }) => expiresAtMs <= clock.nowMs))
          model.cases.add('a grant expires');
        model.nowMs = clock.nowMs;
        for (const action of Object.values(model.actions).filter(isOpen)) {
          if (action.expiresAtMs > clock.nowMs) continue;
          model.cases.add(`an action expires while ${action.state}`);
          change(action, 'expire', { state: 'expired', rule: 'expired' });
        }
      }
    },
);

const sweep = move(
  'sweep',
  {},
  (): Step =>
    async ({ engine }) => {
      await engine.call('sweep');
    },
);

export const time = {
  steps: [
    { arbitrary: jump, weight: 4 },
    { arbitrary: sweep, weight: 1 },
  ],
  cases: ['an action expires while pending', 'an action expires while allowed', 'a grant expires'],
};
