import fc from 'fast-check';
import { sha256 } from '../../../src/wire/hash.js';
import { answer, argsOf, type Call, change, type Model } from '../model.js';
import { playAsk } from '../model-asks.js';
import { about, aimAt, move, type Plan, type Request, rarely, target } from '../move.js';

/** A budget lasts for good, so after this many asks a history goes on with a new family of runs. */
const ASKS_IN_A_FAMILY = 20;

/** A run and the parent that its ask names. The last tries to move a run that may have begun as a root. */
const PLACES = [['top'], ['top'], ['mid', 'top'], ['mid', 'top'], ['low', 'mid'], ['lone'], ['lone', 'top']];

function requestFor(call: Call): Request {
  const { id, tool, agent, run, parent, precondition } = call;
  const expiresAtMs = call.expiresAtMs && call.expiresAtMs - call.setBackMs;
  const args = argsOf(call);
  const ask = { actionId: id, tool, agent, runId: run, parentRunId: parent, precondition, expiresAtMs };
  return {
    send: ({ engine }) => engine.call('ask', { ...ask, args, argsHash: sha256(args) }),
    play: (model) => playAsk(model, call),
  };
}

const countAsks = ({ actions, joined }: Model): number => Object.keys({ ...actions, ...joined }).length;

// Asks in one step that draw the same slot race for one id. After a failed commit the id comes up again.
const NEW_ID = { slot: fc.nat(9), hurried: rarely };

function newId(known: Model, { slot, hurried }: { slot: number; hurried: boolean }) {
  return {
    id: `a${countAsks(known)}-${slot}`,
    expiresAtMs: hurried ? known.nowMs + 60_000 : undefined,
    setBackMs: known.setBackMs,
  };
}

export const askFor = (tools: string[]) =>
  move(
    'ask',
    {
      tool: fc.constantFrom(...tools),
      tenths: fc.integer({ min: 1, max: 6 }),
      agent: fc.constantFrom('billing', 'billing', 'support'),
      place: fc.constantFrom(...PLACES),
      guarded: rarely,
      ...NEW_ID,
    },
    ({ tool, tenths, agent, place, guarded, ...id }): Plan =>
      (known) => {
        const [run, parent] = place.map((name) => name + Math.floor(countAsks(known) / ASKS_IN_A_FAMILY));
        const precondition = guarded ? 'etag:7' : undefined;
        return requestFor({ ...newId(known, id), tool, tenths, agent, run, parent, precondition });
      },
  );

/** The same call under a new id, as from an agent that loops. */
const repeat = move(
  'repeat',
  { aim: aimAt('pending', 'denied', 'allowed'), ...NEW_ID },
  ({ aim, ...id }): Plan =>
    (known) => {
      const seen = target(known, aim);
      if (!seen) return undefined;
      const { tool, tenths, agent, run, parent, precondition } = seen;
      return requestFor({ ...newId(known, id), tool, tenths, agent, run, parent, precondition });
    },
);

const retry = move(
  'retry',
  { aim: aimAt('pending', 'allowed', 'consumed'), changed: rarely },
  ({ aim, changed }): Plan =>
    (known) => {
      const seen = target(known, aim);
      const asked = seen && (known.joined[seen.name] ?? seen);
      return asked && requestFor({ ...asked, tenths: asked.tenths + Number(changed) });
    },
);

const hangUp = move('hangUp', { aim: aimAt('pending') }, ({ aim }) =>
  about(
    aim,
    ({ engine }, { name }) => engine.call('hangUp', { actionId: name }),
    (model, action) => {
      if (action.state !== 'pending') return {};
      action.waiters -= 1;
      model.cases.add(action.waiters > 0 ? 'a hang-up leaves another waiting' : 'a hang-up withdraws');
      if (action.waiters === 0) change(action, 'withdraw', { state: 'denied', rule: 'withdrawn' });
      return {};
    },
  ),
);

const poll = move('poll', { aim: aimAt('expired', 'allowed') }, ({ aim }) =>
  about(
    aim,
    ({ engine }, { name }) => engine.call('poll', { actionId: name }),
    (_, action) => answer(action, { refused: undefined }),
  ),
);

export const asking = {
  requests: [
    { arbitrary: repeat, weight: 9 },
    { arbitrary: retry, weight: 3 },
    { arbitrary: hangUp, weight: 2 },
    { arbitrary: poll, weight: 1 },
  ],
  cases: [
    'policy allows an ask',
    'an ask is denied by not listed',
    'an ask is denied by max_per_day.amount',
    'an ask is denied by guard.run_budget',
    'an ask is denied by parent_run_id',
    'an ask is denied by max_repeats',
    'an ask would pass a cap',
    'an ask would pass a budget',
    'another tool has used the budget',
    'another run of the tree has used the budget',
    'an ask joins a prompt',
    'an ask that joined is retried',
    "a rule's denial is repeated",
    "a human's denial is repeated",
    'an approval is remembered',
    'a repeat comes after the window',
    'a retry finds its action pending',
    'a retry finds its action consumed',
    'an id is reused for another call',
    'a hang-up leaves another waiting',
    'a hang-up withdraws',
  ],
};
