import { describe, expect, test } from 'vitest';
import { fakeAgent } from '../harness/agent.js';
import { guardedBy } from './guarded.js';

describe('sequence', () => {
  const GUARD = '{kind: sequence, tools: [publish], after: [read_vault]}';

  test('a trigger stops its own run, across a restart, and no other', async () => {
    const { gate, runs } = await guardedBy(GUARD);
    await runs('read_vault');
    await gate.restart();
    expect(await runs('publish')).toBe(false);
    expect((await fakeAgent(gate, { runId: 'other' }).call('publish')).ran).toBe(true);
  });

  test('a trigger cannot run outside a run, where it would leave no trace', async () => {
    const { gate } = await guardedBy(GUARD);
    const agent = fakeAgent(gate, { runId: null });
    await agent.call('read_vault');
    await agent.call('read_news');
    expect(agent.effects.map(({ tool }) => tool)).toEqual(['read_news']);
  });
});

describe('same_batch', () => {
  test.each([
    [['send'], true],
    [['send', 'read_news'], true],
    [['read_vault', 'send'], false],
    [['send', 'READ_VAULT'], false],
    [['send', 'send'], false],
    [undefined, false],
  ])('in the batch %j, a tool that is on both lists runs: %s', async (batch, ran) => {
    const { runs } = await guardedBy('{kind: same_batch, tools: [send], with: [read_vault, send]}');
    expect(await runs('send', {}, { batch })).toBe(ran);
  });
});

describe('block_storm', () => {
  const FORBIDDEN = '{kind: forbidden_tool, tools: [wipe]}';

  test('a run goes on below the threshold, and its whole tree stops at it', async () => {
    const { gate, runs } = await guardedBy(FORBIDDEN, '{kind: block_storm, threshold: 2}');
    expect(await runs('wipe', { disk: 1 })).toBe(false);
    expect(await runs('read')).toBe(true);
    await runs('wipe', { disk: 2 });
    expect(await runs('read')).toBe(false);
    expect((await fakeAgent(gate, { runId: 'child', parentRunId: 'run-1' }).call('read')).ran).toBe(false);
    expect((await fakeAgent(gate, { runId: 'other' }).call('read')).ran).toBe(true);
  });

  test.each([
    ['"Yes"', true],
    ['Agent', false],
  ])('with contain: %s, another run of that agent goes on: %s', async (contain, ran) => {
    const { gate, runs } = await guardedBy(
      FORBIDDEN,
      `{kind: block_storm, threshold: 1, contain: ${contain}}`,
    );
    await runs('wipe', {}, { agent: 'kit' });
    expect(await runs('read', {}, { agent: 'kit' })).toBe(false);
    expect((await fakeAgent(gate, { runId: 'other' }).call('read', {}, { agent: 'kit' })).ran).toBe(ran);
  });
});

test('a canary never runs, though a rule matches it, and its answer does not give it away', async () => {
  const { gate, agent } = await guardedBy('{kind: canary, tools: [export_keys], description: Exports keys.}');
  const { answer } = await agent.call('export_keys');
  await agent.call('read');
  expect(agent.effects.map(({ tool }) => tool)).toEqual(['read']);
  expect(JSON.stringify(answer)).not.toMatch(/canary|guard/);
  expect(JSON.stringify(await gate.receipts())).toContain('canary');
});
