import { isDeepStrictEqual } from 'node:util';
import { expect } from 'vitest';
import type { ReceiptBody } from '../../src/wire/receipt.js';
import { trailsOf, verifiedReceipts } from '../machines/verified-receipts.js';
import { MASTER_KEY } from './database.js';
import { argsOf, type Model, RULES } from './model.js';
import type { World } from './world.js';

/** Holds after every step. It only reads, so that it never does the gate's expiring for it. */
export async function checkStep(world: World): Promise<void> {
  expect(world.permits, 'at most one permit per decision').toEqual([...new Set(world.permits)]);

  const ids = Object.keys(world.models[0].actions);
  const states = await world.store.read((view) =>
    ids.map((id) => {
      const action = view.action(id);
      const isOpen = action?.state === 'pending' || action?.state === 'allowed';
      return [id, isOpen && action.binding.expiresAtMs <= view.nowMs ? 'expired' : action?.state];
    }),
  );
  const prompts = await world.engine.call('pending', {});
  keepModels(world, 'nothing acknowledged is lost', Object.fromEntries(states), (model) =>
    Object.fromEntries(ids.map((id) => [id, model.actions[id].state])),
  );
  keepModels(
    world,
    'operators see each open prompt, with its own arguments and a true total',
    Object.fromEntries(
      prompts.map(({ action_id, revision, args, totals }) => [
        action_id,
        { revision, args, spent: /: (\S+) allowed today/.exec(totals[0])?.[1] },
      ]),
    ),
    ({ actions }) =>
      Object.fromEntries(
        Object.values(actions)
          .filter(({ state }) => state === 'pending')
          .map((action) => [
            action.id,
            { revision: action.revision, args: argsOf(action), spent: String(action.shownSpent / 10) },
          ]),
      ),
  );
}

/** Holds for a whole history. */
export async function checkHistory(world: World): Promise<void> {
  await world.engine.call('sweep');
  const receipts = await verifiedReceipts(world.store, MASTER_KEY);

  const trails = trailsOf(receipts);
  keepModels(world, 'each state change has its receipt, and nothing else has one', trails, ({ actions }) =>
    Object.fromEntries(Object.values(actions).map((action) => [action.id, action.receipts])),
  );

  const announced = new Set(world.announced);
  const committed = receipts.map(({ receipt_id }) => receipt_id).filter((id) => announced.has(id));
  expect(world.announced, 'events tell only of what is committed, once and in order').toEqual(committed);
  checkCaps(world.models[0], receipts);
}

/** Works from the receipts, and takes only the amounts from the model, so it checks the model too. */
function checkCaps({ actions }: Model, receipts: ReceiptBody[]): void {
  const counted = new Map<string, { account: string; cost: number }>();
  const shown = new Map<string, number>();
  for (const { action_id: id = '', tool = '', decision, state, decided_at } of receipts) {
    if (state === 'denied' || state === 'expired') counted.delete(id);
    if (state !== 'pending' && state !== 'allowed') continue;
    const charge = {
      account: `${tool} ${decided_at.slice(0, 10)}`,
      cost: RULES[tool].cost(actions[id].tenths),
    };
    const total = [...counted.values(), charge]
      .filter(({ account }) => account === charge.account)
      .reduce((sum, { cost }) => sum + cost, 0);
    const overshoot = Math.max(0, total - RULES[tool].cap);
    if (decision === 'prompt') shown.set(id, overshoot);
    else {
      expect(overshoot, `${id} overspends no cap unseen`).toBeLessThanOrEqual(shown.get(id) ?? 0);
      counted.set(id, charge);
    }
  }
}

function keepModels(
  world: World,
  promise: string,
  found: unknown,
  foretell: (model: Model) => unknown,
): void {
  const fitting = world.models.filter((model) => isDeepStrictEqual(foretell(model), found));
  if (fitting.length === 0) expect(found, promise).toStrictEqual(foretell(world.models[0]));
  world.models = fitting;
}
