import { expect, test } from 'vitest';
import { type Diary, loadUntil, trailAfter } from './load.js';
import { CAP, clearOfMidnight, type Gate, gateFolder, serveGate, storedTrails } from './served-gate.js';

const STATE_AFTER: Record<string, string> = {
  policy_approve: 'allowed',
  approve: 'allowed',
  consume: 'consumed',
  outcome: 'consumed',
  revoke: 'denied',
  deny: 'denied',
  interrupted: 'expired',
};

/** Holds the restarted gate to what one client was told, then races for the permit. */
async function audit(gate: Gate, { id, script, answers }: Diary, trail: string[] = []): Promise<void> {
  const possible = [answers.length, answers.length + 1].map((steps) => trailAfter(script, steps));
  expect(possible, `${id} keeps every acknowledged step`).toContainEqual(trail);

  const found = await gate.poll(id);
  if (trail.length === 0) return expect(found.status).toBe(404);
  expect(found.state, `${id} stands as its receipts say`).toBe(STATE_AFTER[trail.at(-1) ?? '']);
  if (answers.length > 0) expect(found.binding_hash).toBe(answers[0].binding_hash);
  if (trail.includes('interrupted')) expect(found).toMatchObject({ decision: 'deny', rule: 'interrupted' });
  if (trail.includes('outcome')) expect(found.execution_status).toBe('succeeded');

  const permitsIn = (heard: typeof answers) => heard.filter(({ permit }) => permit === 'execute').length;
  const later = await Promise.all([gate.consume(found), gate.consume(found)]);
  expect(permitsIn(later), `${id} has a permit only if it is unspent`).toBe(
    found.state === 'allowed' ? 1 : 0,
  );
  expect(permitsIn([...answers, ...later]), `${id} is released at most once`).toBeLessThanOrEqual(1);
}

test('after each kill -9 under load, every answer still holds and no permit is released twice', async () => {
  await clearOfMidnight();
  const folder = gateFolder();
  let gate = await serveGate(folder);
  const everyone: Diary[] = [];

  for (const answerCount of [90, 161, 253]) {
    const diaries = await loadUntil(gate, 'SIGKILL', answerCount);
    gate = await serveGate(folder);
    // Read before any request, so that `interrupted` can only be the work of start-up.
    const trails = await storedTrails(folder);
    expect(await gate.pending()).toEqual([]);
    await Promise.all(diaries.map((diary) => audit(gate, diary, trails[diary.id])));
    everyone.push(...diaries);
  }

  const trails = await storedTrails(folder);
  expect(new Set(Object.values(trails).flat())).toEqual(new Set(['prompt', ...Object.keys(STATE_AFTER)]));

  const spent = everyone.filter(
    ({ id, script }) => script.tool === 'pay' && trails[id]?.includes('consume'),
  ).length;
  const payment = (id: string, amount: number) => gate.ask(id, 'pay', { args: { amount } });
  expect(await payment('one-too-many', CAP - spent + 1)).toMatchObject({ rule: 'max_per_day.amount' });
  expect(await payment('all-that-is-left', CAP - spent)).toMatchObject({ decision: 'allow' });
});
