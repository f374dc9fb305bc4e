import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { fakeAgent } from '../harness/agent.js';
import { serve, tempFolder } from '../harness/cli.js';
import { gateClient } from '../harness/gate-client.js';
import { SECRET, TAINT } from './guarded-gate.js';

const TOKEN = 'agent-token-for-run-tests';
const TICKET = 'TK-70412958';
const RACERS = ['race_a', 'race_b', 'race_c', 'race_d'];
const BUDGET = 25;
const TOOLS = ['read_vault', 'upload', 'publish', 'pay', 'close_ticket', ...RACERS];
const CONFIG = `
tool_gate:
  guards:
    - ${TAINT}
    - {kind: sequence, tools: [publish], after: [read_vault]}
    - {kind: monetary_limit, tools: [pay], arg: amount, max_total: 100}
    - {kind: referential_integrity, tools: [close_ticket], args: [ticket]}
    - {kind: run_budget, tools: [${RACERS}], max_calls: ${BUDGET}}
  tools: [${TOOLS.map((name) => `{name: ${name}}`)}]
`;

const gateFolder = () => tempFolder({ 'sallyport.yaml': CONFIG, '.env': `SALLYPORT_TOKEN=${TOKEN}` });

async function serveAgent(folder: string) {
  const { url, kill } = await serve(folder);
  return { kill, agent: fakeAgent(gateClient(() => ({ url, agentToken: TOKEN }))) };
}

test('taint, sequence, input and budgets outlive kill -9, and none of their text is readable', async () => {
  const folder = gateFolder();
  const before = await serveAgent(folder);
  await before.agent.say(`Close ${TICKET} for Marguerite`);
  await before.agent.call('read_vault', {}, { result: `PIN=${SECRET}` });
  await before.agent.call('pay', { amount: 70 });
  await before.kill('SIGKILL');

  const { agent, kill } = await serveAgent(folder);
  expect((await agent.call('upload', { text: SECRET })).answer.rule).toBe('guard.taint');
  expect((await agent.call('publish')).answer.rule).toBe('guard.sequence');
  expect((await agent.call('pay', { amount: 31 })).answer.rule).toBe('guard.monetary_limit');
  await agent.call('upload', { text: 'all done' });
  await agent.call('pay', { amount: 30 });
  await agent.call('close_ticket', { ticket: TICKET });
  expect(agent.effects.map(({ tool }) => tool)).toEqual(['upload', 'pay', 'close_ticket']);
  await kill('SIGKILL');

  const files = readdirSync(folder).filter((name) => name.startsWith('state.db'));
  const stored = files.map((name) => readFileSync(join(folder, name), 'latin1').toLowerCase()).join('');
  expect(stored).toContain('read_vault');
  for (const text of ['7q2m9x4k', '70412958', 'marguerite']) expect(stored.includes(text), text).toBe(false);
});

const race = (agent: ReturnType<typeof fakeAgent>) =>
  Array.from({ length: 100 }, (_, index) => agent.call(RACERS[index % RACERS.length] ?? '', { index }));

test('different tools that race in one run spend its budget exactly', async () => {
  const { agent } = await serveAgent(gateFolder());
  await Promise.all(race(agent));
  expect(agent.effects).toHaveLength(BUDGET);
});

test('and never overspend it when kill -9 comes in the middle', async () => {
  const folder = gateFolder();
  const first = await serveAgent(folder);
  const calls = race(first.agent);
  const settled = Promise.allSettled(calls);
  await calls[0];
  await first.kill('SIGKILL');
  await settled;

  const second = await serveAgent(folder);
  await Promise.all(race(second.agent));
  expect(first.agent.effects.length).toBeGreaterThan(0);
  expect(first.agent.effects.length + second.agent.effects.length).toBeLessThanOrEqual(BUDGET);
});
