import { expect, onTestFinished, test } from 'vitest';
import { attachEngine } from '../../src/machines/engine.js';
import { openExistingStore } from '../../src/operator/store.js';
import { loadConfig } from '../../src/policy/config/load.js';
import { START_MS, startGate } from '../harness/gate.js';
import { MINUTE_MS, propose, sql } from './operating.js';

const tools = `
  - {name: read_calendar}
  - {name: send_email, require_approval: true, allow_grants: true}`;
const READ = { tool: 'read_calendar' };
const FROZEN = { status: 200, decision: 'deny', state: 'denied', decided_by: 'policy', rule: 'freeze' };

test('every call is denied, listed or not, with who and why, until the freeze is lifted', async () => {
  const gate = await startGate({ tools });
  await gate.engine.call('freeze', { by: 'telegram:7', reason: 'maintenance window' });
  for (const tool of ['read_calendar', 'read_calendar', 'send_email', 'unlisted']) {
    const reason = expect.stringMatching(/^tool gate frozen by operator telegram:7 .*maintenance window$/);
    const denied = await propose(gate, { tool });
    expect(denied).toMatchObject({ ...FROZEN, reason });
    expect((await gate.receipts()).at(-1)).toMatchObject({ action_id: denied.action_id, rule: 'freeze' });
  }
  expect(await gate.engine.call('unfreeze', { by: 'cli' })).toEqual({ changed: true });
  expect(await gate.engine.call('unfreeze', { by: 'cli' })).toEqual({ changed: false });
  expect((await gate.ask(READ)).decision).toBe('allow');
});

test('a freeze survives a restart, keeps its first reason and time, and shows in gate_freeze', async () => {
  const gate = await startGate({ tools });
  const table = () => sql(gate, 'SELECT * FROM gate_freeze');
  expect(table()).toEqual([{ frozen: 0, reason: null, set_by: null, set_at: null }]);
  await gate.engine.call('freeze', { by: 'cli', reason: 'first' });
  await gate.advance(MINUTE_MS);
  await gate.restart();
  expect((await gate.engine.call('freeze', { by: 'admin', reason: 'second' })).changed).toBe(false);
  expect((await gate.engine.call('status')).freeze).toEqual({ by: 'cli', reason: 'first', atMs: START_MS });
  expect(table()).toEqual([{ frozen: 1, reason: 'first', set_by: 'cli', set_at: '2026-09-17T14:00:00Z' }]);
  expect(await gate.ask(READ)).toMatchObject(FROZEN);
});

test('the next call sees a freeze by a second writer, which leaves open prompts alone', async () => {
  const gate = await startGate({ tools });
  await propose(gate);
  const loaded = loadConfig(gate.configPath);
  const second = attachEngine({ config: loaded.config, ...(await openExistingStore(loaded)) });
  onTestFinished(() => second.close());
  await second.call('freeze', { by: 'cli' });
  expect(await gate.ask(READ)).toMatchObject(FROZEN);
  await second.call('unfreeze', { by: 'cli' });
  expect((await gate.ask(READ)).decision).toBe('allow');
  expect(await gate.pending()).toHaveLength(1);
});

test('a permit cannot be consumed while frozen, and can afterwards', async () => {
  const gate = await startGate({ tools });
  const permit = await gate.ask(READ);
  await gate.engine.call('freeze', { by: 'cli' });
  const refused = await gate.consume(permit);
  expect(refused).toMatchObject({ status: 409, decision: 'deny', state: 'allowed', rule: 'freeze' });
  expect(refused.permit).toBeUndefined();
  await gate.engine.call('unfreeze', { by: 'cli' });
  expect((await gate.consume(permit)).permit).toBe('execute');
});

test('nothing is approved or joined while frozen, and a prompt can still be denied', async () => {
  const gate = await startGate({ tools });
  const [kept, unwanted] = [await propose(gate), await propose(gate, { args: {} })];
  await gate.engine.call('freeze', { by: 'cli' });
  expect(await gate.approve(kept)).toMatchObject({ status: 409, state: 'pending' });
  expect(await propose(gate)).toMatchObject(FROZEN);
  expect(await gate.deny(unwanted)).toMatchObject({ status: 200, state: 'denied' });
  await gate.engine.call('unfreeze', { by: 'cli' });
  expect((await gate.approve(kept)).state).toBe('allowed');
});

test('a standing grant neither answers nor loses a use', async () => {
  const gate = await startGate({ tools });
  await gate.engine.call('grant', { tool: 'send_email', operator: 'admin', durationMs: MINUTE_MS });
  await gate.engine.call('freeze', { by: 'cli' });
  expect(await propose(gate)).toMatchObject(FROZEN);
  expect(await gate.engine.call('grants')).toMatchObject([{ used: 0 }]);
});

test.each(['{"by":', 'null', 'false', '{}', '{"by":"cli","atMs":1e99}'])(
  'the freeze record %s denies, and freeze or unfreeze mends it',
  async (value) => {
    const gate = await startGate({ tools });
    const damage = () => sql(gate, "REPLACE INTO records VALUES ('freeze', 'gate', ?, NULL)", value);
    const permit = await gate.ask(READ);
    damage();
    expect(await gate.ask(READ)).toMatchObject({
      ...FROZEN,
      reason: expect.stringContaining('cannot be read'),
    });
    expect((await gate.consume(permit)).status).toBe(409);
    expect((await gate.engine.call('status')).freeze?.unreadable).toBe(true);
    expect(sql(gate, 'SELECT frozen FROM gate_freeze')).toEqual([{ frozen: 1 }]);

    expect((await gate.engine.call('freeze', { by: 'cli', reason: 'mended' })).changed).toBe(true);
    expect((await gate.ask(READ)).reason).toMatch(/mended$/);
    damage();
    expect(await gate.engine.call('unfreeze', { by: 'cli' })).toEqual({ changed: true });
    expect((await gate.consume(permit)).permit).toBe('execute');
  },
);

test.each(['cli', 'CLI', 'telegram:7'])('no operator may pass for %s on a receipt', async (name) => {
  const config = `operators: [{name: "${name}", token_env: SALLYPORT_OPERATOR_TOKEN}]`;
  await expect(startGate({ tools, config })).rejects.toThrow('is reserved');
});
