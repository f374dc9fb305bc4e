import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, test } from 'vitest';
import { ADMIN, builtGate, DEPUTY, TOKENS } from '../harness/built-gate.js';

const tools = [{ name: 'read' }, { name: 'send', require_approval: true, remember_approval: true }];
const send = (to: string) => ({ tool: 'send', args: { to } });

test('by default a waiting call outlasts a crash, encrypted, and is erased once it is decided', async () => {
  const gate = await builtGate({ tools });
  const path = join(gate.folder, 'state.db');
  const files = () =>
    [path, `${path}-wal`]
      .filter(existsSync)
      .map((file) => readFileSync(file, 'latin1'))
      .join();
  await gate.ask({ tool: 'read', args: { file: 'notes' } });
  const waiting = await gate.ask(send('accounts@example.com'));
  await gate.stop('SIGKILL');
  await gate.start();

  expect(await gate.pending()).toMatchObject([{ args: { to: 'accounts@example.com' } }]);
  const database = new Database(path, { readonly: true });
  const kept = database.prepare("SELECT value FROM records WHERE shelf LIKE 'kept-call%'").pluck().all();
  database.close();
  const traces = kept.map((value) => value.slice(-40, -2));
  expect(traces.filter((trace) => files().includes(trace))).toHaveLength(2);
  expect(files()).not.toContain('accounts@example.com');

  await gate.approve(waiting);
  expect(await gate.consume(waiting)).toMatchObject({ permit: 'execute' });
  await expect.poll(() => traces.filter((trace) => files().includes(trace))).toEqual([]);
});

test('with `keep_arguments: 0` a restart ends a waiting call', async () => {
  const gate = await builtGate({ tools }, { state: { keep_arguments: 0 } });
  const waiting = await gate.ask(send('accounts@example.com'));
  await gate.stop();
  await gate.start();
  expect(await gate.poll(waiting)).toMatchObject({ state: 'expired', rule: 'interrupted' });
});

test('a change of operators ends only what a removed person approved', async () => {
  const gate = await builtGate({ tools });
  const [permit, waiting] = [await gate.ask({ tool: 'read' }), await gate.ask(send('a'))];
  const [byAdmin, byDeputy] = [await gate.ask(send('b')), await gate.ask(send('c'))];
  await gate.approve(byAdmin);
  await gate.reload(undefined, { operators: [ADMIN, DEPUTY] });
  expect(await gate.approve(byDeputy, {}, { token: TOKENS.DEPUTY_TOKEN })).toMatchObject({
    state: 'allowed',
  });
  await gate.reload(undefined, { operators: [ADMIN] });
  await gate.reload(undefined, { operators: [ADMIN, DEPUTY] });

  expect(await gate.ask({ ...send('a'), action_id: waiting.action_id })).toMatchObject({ status: 202 });
  for (const kept of [permit, byAdmin]) expect(await gate.consume(kept)).toMatchObject({ permit: 'execute' });
  expect(await gate.consume(byDeputy)).toMatchObject({ state: 'expired', rule: 'policy_changed' });
  expect(await gate.ask(send('b'))).toMatchObject({ rule: 'remember_approval' });
  expect(await gate.ask(send('c'))).toMatchObject({ state: 'pending' });
});
