import { setImmediate } from 'node:timers/promises';
import { inspect, isDeepStrictEqual } from 'node:util';
import { expect } from 'vitest';
import type { ActionResponse } from '../../src/machines/answers.js';
import { SallyportError } from '../../src/wire/errors.js';
import { copyOf, type Expected, type Model } from './model.js';
import type { Plan, Request } from './move.js';
import type { World } from './world.js';

export const MOST_RACING = 4;

export interface Racer {
  plan: Plan;
  /** It starts a turn of the event loop after the others, and so meets a batch as it commits. */
  isLate: boolean;
}

interface Exchange {
  request: Request;
  heard: Record<string, unknown>;
}

/**
 * Sends the requests at once. The gate may take them in any order, but some order must explain every
 * answer. While commits fail a request may be lost, and then it must have changed nothing.
 */
export async function race(world: World, racers: Racer[], commitsFail: boolean): Promise<void> {
  const heal = commitsFail ? await world.database.failCommits() : undefined;
  const exchanges = await Promise.all(
    racers.flatMap(({ plan, isLate }, position) => {
      const request = plan(world.models[0], position);
      return request ? exchange(world, request, isLate) : [];
    }),
  );
  await heal?.();

  const answered = exchanges.filter(({ heard }) => !(commitsFail && heard.error === 'unavailable'));
  const models = world.models.flatMap((model) => explanations(model, answered));
  if (models.length === 0) {
    const model = copyOf(world.models[0]);
    const inOrder = answered.map(({ request, heard }) => ({
      expected: request.play(model),
      heard,
    }));
    expect.fail(`some order of the requests explains their answers: none does for ${inspect(inOrder)}`);
  }
  world.models = models.filter(
    (model, index) => models.findIndex((other) => isAlike(model, other)) === index,
  );
  if (exchanges.length - answered.length > 1)
    for (const model of world.models) model.cases.add('a batch is lost');
}

async function exchange(world: World, request: Request, isLate: boolean): Promise<Exchange> {
  if (isLate) await setImmediate();
  try {
    const reply = (await request.send(world)) as Partial<ActionResponse> | undefined;
    const { action_id, binding_hash, permit } = reply?.answer ?? {};
    if (action_id && binding_hash && !world.bindings.has(action_id))
      world.bindings.set(action_id, binding_hash);
    if (action_id && permit) world.permits.push(action_id);
    return { request, heard: reply?.answer ? { ...reply.answer, refused: reply.refused } : { ...reply } };
  } catch (error) {
    if (!(error instanceof SallyportError)) throw error;
    return { request, heard: { error: error.code, message: error.message } };
  }
}

/** The model after each order of the exchanges in which it gives the answers that were heard. */
function explanations(model: Model, exchanges: Exchange[]): Model[] {
  if (exchanges.length === 0) return [model];
  return exchanges.flatMap(({ request, heard }, index) => {
    const next = copyOf(model);
    return agrees(request.play(next), heard) ? explanations(next, exchanges.toSpliced(index, 1)) : [];
  });
}

function agrees(expected: Expected, heard: Exchange['heard']): boolean {
  return Object.entries({ error: undefined, ...expected }).every(([field, value]) => heard[field] === value);
}

function isAlike({ cases: _, ...left }: Model, { cases: __, ...right }: Model): boolean {
  return isDeepStrictEqual(left, right);
}
