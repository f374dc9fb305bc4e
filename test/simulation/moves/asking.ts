import fc from 'fast-check';
import { sha256 } from '../../../src/wire/hash.js';
import {
  type Action,
  allow,
  answer,
  argsOf,
  type Call,
  change,
  type Expected,
  type Model,
  overshootOf,
  RULES,
  show,
  WINDOW_MS,
} from '../model.js';
import { about, aimAt, move, type Plan, rarely } from '../move.js';
import type { World } from '../world.js';

type Ask = Call & { expiresAtMs?: number };

function send({ engine }: World, ask: Ask) {
  const { id, tool, precondition, expiresAtMs } = ask;
  const args = argsOf(ask);
  const call = { tool, args, argsHash: sha256(args), precondition, expiresAtMs };
  return engine.call('ask', { actionId: id, agent: 'billing', runId: '', ...call });
}

function deadlineOf(askedAtMs: number, { expiresAtMs = Number.POSITIVE_INFINITY }: Ask): number {
  return Math.floor(Math.min(askedAtMs + WINDOW_MS, expiresAtMs) / 1000) * 1000;
}

function play(model: Model, ask: Ask): Expected {
  if (ask.id in model.actions) return playAgain(model, model.actions[ask.id], ask);
  const action: Action = {
    ...ask,
    state: 'pending',
    askedAtMs: model.nowMs,
    expiresAtMs: deadlineOf(model.nowMs, ask),
    waiters: 1,
    revision: 0,
    shownOvershoot: 0,
    shownSpent: 0,
    receipts: [],
  };
  model.actions[ask.id] = action;
  decide(model, action);
  return answer(action);
}

function decide(model: Model, action: Action): void {
  const rule = RULES[action.tool];
  const overshoot = rule ? overshootOf(model, action) : 0;
  if (overshoot > 0) model.cases.add(`an ask past a cap meets ${rule.pastCap}`);
  if (!rule) change(action, 'deny', { state: 'denied', rule: 'not listed' });
  else if (overshoot > 0 && rule.pastCap === 'deny')
    change(action, 'deny', { state: 'denied', rule: rule.capName });
  else if (overshoot > 0 || rule.needsHuman(action.tenths)) show(model, action);
  else allow(model, action, 'policy_approve');
}

function playAgain(model: Model, action: Action, ask: Ask): Expected {
  const isSame =
    ask.tool === action.tool &&
    ask.tenths === action.tenths &&
    ask.precondition === action.precondition &&
    (ask.expiresAtMs === undefined || deadlineOf(action.askedAtMs, ask) === action.expiresAtMs);
  model.cases.add(isSame ? `a retry finds its action ${action.state}` : 'an id is reused for another call');
  if (!isSame) return { refused: true, decision: 'deny', rule: 'action_id', binding_hash: undefined };
  if (action.state === 'pending') action.waiters += 1;
  return answer(action);
}

const ask = move(
  'ask',
  {
    tool: fc.constantFrom('pay', 'pay', 'pay', 'refund', 'refund', 'refund', 'mail', 'mail', 'unlisted'),
    tenths: fc.integer({ min: 1, max: 6 }),
    guarded: rarely,
    hurried: rarely,
    // Asks in one step that draw the same slot race for one id. After a failed commit the id comes up again.
    slot: fc.nat(5),
  },
  ({ tool, tenths, guarded, hurried, slot }): Plan =>
    ({ actions, nowMs }) => {
      const call = {
        id: `a${Object.keys(actions).length}-${slot}`,
        tool,
        tenths,
        precondition: guarded ? 'etag:7' : undefined,
        expiresAtMs: hurried ? nowMs + 60_000 : undefined,
      };
      return { send: (world) => send(world, call), play: (model) => play(model, call) };
    },
);

const retry = move(
  'retry',
  { aim: aimAt('pending', 'allowed', 'consumed'), changed: rarely },
  ({ aim, changed }) => {
    const again = (seen: Action): Ask => ({ ...seen, tenths: seen.tenths + Number(changed) });
    return about(
      aim,
      (world, seen) => send(world, again(seen)),
      (model, _, seen) => play(model, again(seen)),
    );
  },
);

const hangUp = move('hangUp', { aim: aimAt('pending') }, ({ aim }) =>
  about(
    aim,
    ({ engine }, { id }) => engine.call('hangUp', { actionId: id }),
    (model, action) => {
      if (action.state !== 'pending') return {};
      action.waiters -= 1;
      model.cases.add(action.waiters > 0 ? 'a hang-up leaves another waiting' : 'a hang-up withdraws');
      if (action.waiters === 0) change(action, 'withdraw', { state: 'denied', rule: 'withdrawn' });
      return {};
    },
  ),
);

const poll = move('poll', { aim: aimAt('expired') }, ({ aim }) =>
  about(
    aim,
    ({ engine }, { id }) => engine.call('poll', { actionId: id }),
    (_, action) => answer(action, { refused: undefined }),
  ),
);

export const asking = {
  requests: [
    { arbitrary: ask, weight: 10 },
    { arbitrary: retry, weight: 2 },
    { arbitrary: hangUp, weight: 1 },
    { arbitrary: poll, weight: 1 },
  ],
  cases: [
    'an ask past a cap meets deny',
    'an ask past a cap meets ask',
    'a retry finds its action pending',
    'a retry finds its action consumed',
    'an id is reused for another call',
    'a hang-up leaves another waiting',
    'a hang-up withdraws',
  ],
};
