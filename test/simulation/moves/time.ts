import fc from 'fast-check';
import { change, DAY_MS, dayOf, isOpen, type Model } from '../model.js';
import { move, type Step } from '../move.js';

const midnightAfter = ({ nowMs }: Model): number => (dayOf(nowMs) + 1) * DAY_MS;

function nextDeadline({ actions, nowMs }: Model): number {
  const deadlines = Object.values(actions)
    .filter(isOpen)
    .map(({ expiresAtMs }) => expiresAtMs);
  return deadlines.length > 0 ? Math.min(...deadlines) : nowMs + 1;
}

/** The instants at which a mistake of one millisecond would show, and some ordinary ones. */
const DESTINATIONS: Record<string, (known: Model) => number> = {
  'a little later': ({ nowMs }) => nowMs + 90_500,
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
  cases: ['an action expires while pending', 'an action expires while allowed'],
};
