import { existsSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { serve, tempFolder } from '../harness/cli.js';
import { AGENT_TOKEN, type Gate, OPERATOR_TOKEN, startGate } from '../harness/gate.js';
import { gateClient } from '../harness/gate-client.js';
import { MINUTE_MS, propose, sql } from './operating.js';

const tools = `
  - {name: read_calendar}
  - {name: send_email, args: {to: {equals: a@acme.test}}}`;
const config = 'state: {keep_arguments: 1h}';
const args = { to: 'private@other.test' };

const sealedCalls = (gate: Gate) =>
  sql(gate, "SELECT value ->> 'sealed' AS value FROM records WHERE shelf = 'kept-calls'").map(({ value }) =>
    String(value),
  );

const bytesOnDisk = ({ statePath }: Gate) =>
  [statePath, `${statePath}-wal`]
    .filter(existsSync)
    .map((path) => readFileSync(path, 'latin1'))
    .join('');

test('with 0 nothing is kept, and a restart interrupts an open prompt', async () => {
  const gate = await startGate({ tools, config: 'state: {keep_arguments: 0}' });
  const asked = await propose(gate, { args });
  expect(sealedCalls(gate)).toEqual([]);
  await gate.restart();
  expect(await gate.poll(asked)).toMatchObject({ state: 'expired', rule: 'interrupted' });
});

test('an open prompt survives a restart as it was shown, and can be joined, approved and consumed', async () => {
  const gate = await startGate({ tools, config });
  const call = { args: { ...args, id: 9007199254740993n } };
  const asked = await propose(gate, call);
  const shown = (await gate.request('/operator/pending')).text;
  await gate.restart();
  expect((await gate.request('/operator/pending')).text).toBe(shown);
  expect(shown).toContain('9007199254740993');
  expect((await propose(gate, call)).action_id).toBe(asked.action_id);
  await gate.approve(asked);
  expect((await gate.consume(asked)).permit).toBe('execute');
});

test('arguments are on disk only encrypted', async () => {
  const gate = await startGate({ tools, config });
  for (const tool of ['read_calendar', 'send_email', 'unlisted']) await propose(gate, { tool, args });
  const sealed = sealedCalls(gate);
  expect(sealed).toHaveLength(3);
  expect(sealed.map((text) => Buffer.from(text, 'base64').toString('latin1')).join('')).not.toContain(
    args.to,
  );
  expect(bytesOnDisk(gate)).not.toContain(args.to);
});

test('they are erased on time, from the file and its log too, while the gate runs', async () => {
  const gate = await startGate({ tools, config });
  for (const length of [1, 500, 20_000]) await propose(gate, { args: { ...args, text: 'x'.repeat(length) } });
  const sealed = sealedCalls(gate);
  const traces = () => sealed.filter((text) => bytesOnDisk(gate).includes(text.slice(-32)));
  await gate.advance(60 * MINUTE_MS - 1);
  await gate.ask({ tool: 'read_calendar' });
  expect(traces()).toHaveLength(3);
  await gate.advance(1);
  expect(traces()).toEqual([]);
  expect(sealedCalls(gate)).toHaveLength(1);
});

test('what could decrypt a stray copy is gone from the file within the minute', async () => {
  const gate = await startGate({ tools, config });
  for (let minute = 0; minute < 50; minute++) {
    await gate.ask({ tool: 'read_calendar', args });
    await gate.advance(MINUTE_MS + 1);
  }
  const salts = sql(gate, "SELECT value FROM records WHERE shelf = 'kept-call-salts'");
  const saltsIn = (bytes: string) => salts.filter(({ value }) => bytes.includes(String(value).slice(-32)));
  expect(saltsIn(bytesOnDisk(gate))).toHaveLength(50);
  await gate.advance(35 * MINUTE_MS);
  expect(saltsIn(bytesOnDisk(gate))).toHaveLength(25);
});

test('a prompt whose arguments are erased lives on in memory, and not through a restart', async () => {
  const gate = await startGate({ tools, config });
  const asked = await propose(gate, { args });
  await gate.advance(60 * MINUTE_MS);
  expect(await gate.pending()).toMatchObject([{ args }]);
  await gate.restart();
  expect((await gate.poll(asked)).rule).toBe('interrupted');
});

test("another call's arguments, moved in the store, are never shown", async () => {
  const gate = await startGate({ tools, config });
  await propose(gate, { action_id: 'harmless', args: {} });
  await propose(gate, { action_id: 'harmful', args });
  sql(
    gate,
    "UPDATE records SET value = (SELECT value FROM records WHERE key = 'harmless') WHERE key = 'harmful'",
  );
  await gate.restart();
  expect(await gate.pending()).toMatchObject([{ action_id: 'harmless' }]);
  expect((await gate.poll('harmful')).state).toBe('expired');
});

test('a prompt does not survive a restart under a changed rule', async () => {
  const gate = await startGate({ tools, config });
  const asked = await propose(gate, { args });
  await gate.restart({ tools: '- {name: send_email}' });
  expect(await gate.poll(asked)).toMatchObject({ state: 'expired', rule: 'policy_changed' });
});

test('a damaged record ends its own prompt, and does not keep the gate from starting', async () => {
  const gate = await startGate({ tools, config });
  const asked = await propose(gate, { args });
  sql(gate, "UPDATE records SET value = '{' WHERE shelf = 'kept-calls'");
  await gate.restart();
  expect((await gate.poll(asked)).rule).toBe('interrupted');
});

test('the prompt of a held ask survives kill -9 of the real process', async () => {
  const folder = tempFolder({
    'sallyport.yaml': [
      config,
      'operators: [{name: admin, token_env: OPERATOR_TOKEN}]',
      'tool_gate: {tools: [{name: send_email, require_approval: true}]}',
    ].join('\n'),
  });
  const env = { SALLYPORT_TOKEN: AGENT_TOKEN, OPERATOR_TOKEN };
  let server = await serve(folder, { env });
  const client = gateClient(() => ({
    url: server.url,
    agentToken: AGENT_TOKEN,
    operatorToken: OPERATOR_TOKEN,
  }));
  const held = client.ask({ action_id: 'held', tool: 'send_email', args }).catch(() => {});
  await expect.poll(client.pending).toHaveLength(1);
  await server.kill('SIGKILL');
  await held;
  server = await serve(folder, { env });
  expect(await client.pending()).toMatchObject([{ action_id: 'held', args }]);
  expect((await client.consume(await client.approve('held'))).permit).toBe('execute');
});
