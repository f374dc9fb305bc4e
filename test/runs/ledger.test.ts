import { describe, expect, test } from 'vitest';
import { LIMITS } from '../../src/wire/limits.js';
import { fakeAgent } from '../harness/agent.js';
import type { Gate } from '../harness/gate.js';
import { guardedGate, SECRET, SEQUENCE, TAINT } from './guarded-gate.js';

const HOUR_MS = 3_600_000;
const CLEAN = { text: 'all done' };
const shelf = (gate: Gate, name: string) => gate.store.read((view) => view.list({ name }, ''));
const memories = (gate: Gate) => shelf(gate, 'run-memories');

test('an ask with no run_id is denied only where a guard needs the run', async () => {
  const { gate } = await guardedGate(
    'guards: [{kind: sequence, tools: [upload], after: [read_vault], on_block: approve}]',
  );
  const agent = fakeAgent(gate, { runId: null });
  for (const tool of ['upload', 'read_vault'])
    expect((await agent.call(tool)).answer).toMatchObject({
      decision: 'deny',
      reason: expect.stringContaining('run_id'),
    });
  await agent.call('pay');
  expect(agent.effects).toEqual([{ tool: 'pay', args: {} }]);
});

test('runs are apart by id and by caller', async () => {
  const { gate, agent } = await guardedGate(
    `callers: [{name: billing, token_env: BILLING}]\nguards: [${SEQUENCE}]`,
    {},
    { env: { BILLING: 'billing-token' } },
  );
  await agent.call('read_vault');
  expect((await agent.call('upload')).ran).toBe(false);
  expect((await fakeAgent(gate, { runId: 'run-2' }).call('upload')).ran).toBe(true);
  expect((await fakeAgent(gate, { token: 'billing-token' }).call('upload')).ran).toBe(true);
});

describe('a tree of runs', () => {
  test('shares history, taint and budgets', async () => {
    const { gate, agent } = await guardedGate(
      `guards: [${TAINT}, {kind: run_budget, tools: [pay], max_calls: 1}]`,
    );
    const child = fakeAgent(gate, { runId: 'child', parentRunId: 'run-1' });
    const grandchild = fakeAgent(gate, { runId: 'grandchild', parentRunId: 'child' });
    await child.call('pay');
    await grandchild.call('read_vault', {}, { result: SECRET });
    await grandchild.end();
    expect((await agent.call('pay')).answer.rule).toBe('guard.run_budget');
    expect((await agent.call('upload', { text: SECRET })).answer.rule).toBe('guard.taint');
    expect((await agent.call('upload', CLEAN)).ran).toBe(true);
  });

  test('cannot be left, looped or nested without end', async () => {
    const { gate, agent } = await guardedGate(`guards: [${SEQUENCE}]`);
    await agent.call('read_vault');
    await gate.input('child', '', { parent_run_id: 'run-1' });
    expect((await fakeAgent(gate, { runId: 'child' }).call('upload')).answer.rule).toBe('guard.sequence');
    for (const [runId, parentRunId] of [
      ['run-1', 'fresh'],
      ['run-1', 'child'],
      ['child', 'fresh'],
      ['self', 'self'],
    ] as const) {
      expect((await fakeAgent(gate, { runId, parentRunId }).call('upload')).answer.rule).toBe(
        'parent_run_id',
      );
      expect((await gate.input(runId, '', { parent_run_id: parentRunId })).status).toBe(409);
    }
    for (let depth = 2; depth <= LIMITS.runDepth + 1; depth += 1) {
      const { status } = await gate.input(`level-${depth}`, '', { parent_run_id: `level-${depth - 1}` });
      expect(status).toBe(depth <= LIMITS.runDepth ? 200 : 409);
    }
  });
});

describe('what a run has read', () => {
  test('is erased at its end, after which the run is never clean', async () => {
    const { gate, agent } = await guardedGate(`guards: [${TAINT}]`);
    await agent.call('read_vault', {}, { result: SECRET });
    const late = await agent.call('read_vault');
    expect(await memories(gate)).not.toEqual([]);
    await agent.end();
    expect((await gate.result(late.answer, SECRET)).verdict).toBe('allow');
    expect(await memories(gate)).toEqual([]);
    expect((await agent.call('upload', CLEAN)).answer.rule).toBe('guard.taint');
  });

  test('is erased once it idles out, and its budget stays spent', async () => {
    const { gate, agent } = await guardedGate(
      `run_idle: 2h\nguards: [${TAINT}, {kind: run_budget, tools: [pay], max_calls: 1}]`,
    );
    await agent.call('read_vault', {}, { result: SECRET });
    await gate.advance(HOUR_MS);
    await agent.call('pay');
    await gate.advance(2 * HOUR_MS - 1);
    expect(await memories(gate)).not.toEqual([]);
    await gate.advance(1);
    expect(await memories(gate)).toEqual([]);
    expect((await agent.call('upload', CLEAN)).answer.rule).toBe('guard.taint');
    expect((await agent.call('pay')).answer.rule).toBe('guard.run_budget');
  });

  test('is unknown after a change of guards, even one that is taken back', async () => {
    const { gate, agent } = await guardedGate(`guards: [${TAINT}]`);
    await agent.call('read_vault', {}, { result: SECRET });
    await gate.restart({ toolGate: 'guards: [{kind: taint, tools: [upload], sources: [read_page]}]' });
    await agent.call('');
    await gate.restart({});
    expect((await agent.call('upload', { text: SECRET })).ran).toBe(false);
  });
});

describe('a source whose result has not arrived', () => {
  test('counts as seen in every later turn, until it does', async () => {
    const { gate, agent } = await guardedGate(`guards: [${TAINT}]`);
    const { answer } = await agent.call('read_vault', {}, { turn: '1' });
    expect((await agent.call('upload', CLEAN, { turn: '1' })).ran).toBe(true);
    for (const turn of ['2', null]) expect((await agent.call('upload', CLEAN, { turn })).ran).toBe(false);
    await gate.result(answer, SECRET);
    expect((await agent.call('upload', CLEAN)).ran).toBe(true);
  });

  test("counts in a child's turn of the same number", async () => {
    const { gate, agent } = await guardedGate(`guards: [${TAINT}]`);
    await agent.call('read_vault', {}, { turn: '1' });
    const child = fakeAgent(gate, { runId: 'child', parentRunId: 'run-1' });
    expect((await child.call('upload', { text: SECRET }, { turn: '1' })).ran).toBe(false);
  });

  test('is not pushed out by other calls, whose record stays bounded', async () => {
    const { gate, agent } = await guardedGate(`guards: [${TAINT}]`);
    await agent.call('read_vault');
    await Promise.all(Array.from({ length: 2 * LIMITS.awaitedResults }, () => agent.call('read_page')));
    expect((await agent.call('upload', CLEAN)).answer.reason).toContain('read_vault');
    expect(await shelf(gate, 'run-trees')).toMatchObject([
      [expect.any(String), { awaited: { length: LIMITS.awaitedResults } }],
    ]);
  });
});

test('a run that proposes more tools than are kept may have proposed any', async () => {
  const { gate, agent } = await guardedGate(`guards: [${SEQUENCE}]`);
  await Promise.all(Array.from({ length: LIMITS.runTools + 1 }, (_, index) => agent.call(`tool_${index}`)));
  expect((await agent.call('upload')).answer.rule).toBe('guard.sequence');
  expect(JSON.stringify(await shelf(gate, 'run-trees'))).not.toContain('tool_');
});
