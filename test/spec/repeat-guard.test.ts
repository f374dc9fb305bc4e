import { describe, expect, test } from 'vitest';
import { hashJson } from '../../src/wire/hash.js';
import { parseJson } from '../../src/wire/parse-json.js';
import { START_MS, startGate } from '../harness/gate.js';
import { MINUTE_MS, propose, reloadWith } from './operating.js';

const tools = '- {name: send_email, require_approval: true}';
const definition = { name: 'send_email' };
const PIN = hashJson(parseJson(JSON.stringify(definition)));
const REPEATED = { decision: 'deny', decided_by: 'repeat-guard', rule: 'repeat_window' };
const OTHER_FACTS = [{ precondition: 'v2' }, { cwd: '/srv' }, { server: 'other' }];
const OTHER_CALLS = [{ agent: 'billing' }, { args: { to: 'b@acme.test' } }];

describe('an identical call that is still being decided', () => {
  test('three asks under different ids raise one prompt and release one permit', async () => {
    const gate = await startGate({ tools });
    const ids = ['one', 'two', 'three'];
    const asks = await Promise.all(ids.map((action_id) => propose(gate, { action_id })));
    const prompts = await gate.pending();
    expect(prompts).toHaveLength(1);
    const { action_id } = await gate.prompted();
    const { binding_hash } = await gate.poll({ action_id });
    for (const ask of asks)
      expect(ask).toMatchObject({ status: 202, action_id, approval_id: action_id, binding_hash });

    await gate.approve({ action_id });
    for (const id of ids) expect((await gate.poll(id)).decision).toBe('allow');
    const consumes = await Promise.all(ids.map((id) => gate.consume(id, { binding_hash })));
    expect(consumes.filter(({ permit }) => permit === 'execute')).toHaveLength(1);
  });

  test('a held ask that joined gets the same decision', async () => {
    const gate = await startGate({ tools });
    const first = await propose(gate);
    const held = propose(gate, { action_id: 'held', mode: 'sync' });
    await expect.poll(async () => (await gate.poll('held')).state).toBe('pending');
    await gate.deny(first, { note: 'not today' });
    expect(await held).toMatchObject({
      decided_by: 'operator',
      approval_id: first.action_id,
      note: 'not today',
    });
  });

  test('the id of an ask that joined stays bound to its call, also after a restart', async () => {
    const gate = await startGate({ tools });
    const first = await propose(gate);
    await propose(gate, { action_id: 'second' });
    await gate.approve(first);
    await gate.consume(first);
    await gate.restart();
    expect(await propose(gate, { action_id: 'second' })).toMatchObject({ state: 'consumed' });
    expect((await propose(gate, { action_id: 'second', args: {} })).status).toBe(409);
  });

  test('a call that differs in anything that the decision rests on gets its own prompt', async () => {
    const gate = await startGate({ tools });
    for (const change of [{}, ...OTHER_CALLS, ...OTHER_FACTS]) await propose(gate, change);
    expect(await gate.pending()).toHaveLength(6);
  });

  test('another definition does not join under a pin, and is ignored without one', async () => {
    const gate = await startGate({
      tools: `${tools}\n- {name: pinned, require_approval: true, definition_sha256: "${PIN}"}`,
    });
    for (const tool of ['send_email', 'pinned'])
      for (const sent of [definition, { name: 'changed' }, { name: 'changed again' }, undefined, definition])
        await propose(gate, { tool, definition: sent });
    expect((await gate.pending()).map(({ tool }) => tool)).toEqual([
      'send_email',
      ...Array(4).fill('pinned'),
    ]);
  });

  test('a prompt can be joined after the window, for as long as it is open', async () => {
    const gate = await startGate({ tools });
    const first = await propose(gate);
    await gate.advance(60 * MINUTE_MS);
    expect((await propose(gate)).action_id).toBe(first.action_id);
  });

  test('joining never extends a deadline, and a shorter prompt does not hide the first', async () => {
    const gate = await startGate({ tools });
    const first = await propose(gate);
    const expires_at = new Date(START_MS + MINUTE_MS).toISOString();
    const short = await propose(gate, { expires_at });
    expect(short.action_id).not.toBe(first.action_id);
    expect((await propose(gate, { expires_at })).action_id).toBe(short.action_id);
    await gate.advance(MINUTE_MS);
    expect((await propose(gate)).action_id).toBe(first.action_id);
  });
});

describe('an identical call that was denied', () => {
  test('is denied without a prompt until the window after the denial ends, across a restart', async () => {
    const gate = await startGate({ tools });
    const first = await propose(gate);
    await gate.advance(30 * MINUTE_MS);
    await gate.deny(first, { note: 'wrong customer' });
    await gate.restart();
    await gate.advance(10 * MINUTE_MS - 1);
    expect(await propose(gate)).toMatchObject({ ...REPEATED, status: 200, note: 'wrong customer' });
    expect((await gate.receipts()).at(-1)).toMatchObject(REPEATED);
    await gate.advance(1);
    expect((await propose(gate)).state).toBe('pending');
  });

  test('starts fresh with other arguments or another agent, but not with another target', async () => {
    const gate = await startGate({ tools });
    await gate.deny(await propose(gate));
    for (const change of OTHER_CALLS) expect((await propose(gate, change)).state).toBe('pending');
    for (const change of OTHER_FACTS) expect(await propose(gate, change)).toMatchObject(REPEATED);
  });

  test("a rule's denial is reported as a repeat, and the rule is still judged afresh", async () => {
    const gate = await startGate({ tools: '- {name: send_email, max_calls_per_day: 1, on_mismatch: deny}' });
    const permit = await propose(gate);
    expect(await propose(gate)).toMatchObject({ decided_by: 'policy', rule: 'max_calls_per_day' });
    expect(await propose(gate)).toMatchObject({
      ...REPEATED,
      reason: expect.stringContaining('max_calls_per_day'),
    });
    await gate.revoke(permit);
    expect((await propose(gate)).decision).toBe('allow');
  });

  test('each wrong definition is denied by the pin, and not as a repeat of another', async () => {
    const gate = await startGate({
      tools: `- {name: send_email, on_mismatch: deny, definition_sha256: "${PIN}"}`,
    });
    for (const sent of [undefined, { name: 'changed' }])
      expect((await propose(gate, { definition: sent })).rule).toBe('definition');
    expect((await propose(gate, { definition })).decision).toBe('allow');
  });

  test('a hang-up, a time-out, a revoke and a freeze are not remembered', async () => {
    const gate = await startGate({ tools, config: 'timeouts: {operator_approval: 1m}' });
    const leaving = new AbortController();
    const held = gate
      .ask({ tool: 'send_email', agent: 'inbox', args: { to: 'a@acme.test' } }, { signal: leaving.signal })
      .catch(() => {});
    const shown = await gate.prompted();
    leaving.abort();
    await held;
    await expect.poll(async () => (await gate.poll(shown)).rule).toBe('withdrawn');

    expect((await propose(gate)).state).toBe('pending');
    await gate.advance(MINUTE_MS);
    expect((await gate.revoke(await propose(gate))).rule).toBe('revoked');
    await gate.engine.call('freeze', { by: 'cli' });
    expect((await propose(gate)).rule).toBe('freeze');
    await gate.engine.call('unfreeze', { by: 'cli' });
    expect((await propose(gate)).state).toBe('pending');
  });
});

describe('an identical call that was approved', () => {
  const remembering = '- {name: send_email, require_approval: true, remember_approval: true';

  test('is asked again', async () => {
    const gate = await startGate({ tools });
    await gate.approve(await propose(gate));
    expect((await propose(gate)).state).toBe('pending');
  });

  test('with remember_approval gets a permit of its own, and reuse does not prolong the window', async () => {
    const gate = await startGate({ tools: `${remembering}}` });
    await gate.approve(await propose(gate));
    await gate.advance(9 * MINUTE_MS);
    const again = await propose(gate);
    expect(again).toMatchObject({ decision: 'allow', decided_by: 'repeat-guard', rule: 'remember_approval' });
    expect((await gate.consume(again)).permit).toBe('execute');
    for (const change of [...OTHER_CALLS, ...OTHER_FACTS])
      expect((await propose(gate, change)).state).toBe('pending');
    await gate.advance(MINUTE_MS);
    expect((await propose(gate)).state).toBe('pending');
  });

  test.each([
    ['a cap', 'max_calls_per_day: 1'],
    ['a mismatch', 'args: {to: {equals: b@acme.test}}'],
  ])('a remembered approval never answers %s', async (_, setting) => {
    const gate = await startGate({ tools: `${remembering}, ${setting}}` });
    expect((await gate.approve(await propose(gate))).state).toBe('allowed');
    expect((await propose(gate)).state).toBe('pending');
  });

  test('is forgotten when the window is made shorter', async () => {
    const gate = await startGate({ tools: `${remembering}}`, toolGate: 'repeat_window: 1h' });
    await gate.approve(await propose(gate));
    await gate.advance(5 * MINUTE_MS);
    await reloadWith(gate, '1h', '1m');
    expect((await propose(gate)).state).toBe('pending');
  });

  test('remember_approval is refused on a high-risk tool', async () => {
    await expect(startGate({ tools: `${remembering}, risk: high}` })).rejects.toThrow('remember_approval');
  });
});

test('max_repeats holds in every stretch as long as the window, and joining does not count', async () => {
  const gate = await startGate({ tools, toolGate: 'max_repeats: 2' });
  const capped = { decision: 'deny', decided_by: 'repeat-guard', rule: 'max_repeats' };
  await propose(gate);
  await gate.approve(await propose(gate));
  await gate.advance(9 * MINUTE_MS);
  expect((await gate.approve(await propose(gate))).state).toBe('allowed');
  expect(await propose(gate)).toMatchObject(capped);
  await gate.advance(MINUTE_MS);
  expect((await gate.approve(await propose(gate))).state).toBe('allowed');
  expect(await propose(gate)).toMatchObject(capped);
});

test('repeat_window: 0 turns all of it off', async () => {
  const gate = await startGate({ tools, toolGate: 'repeat_window: 0\nmax_repeats: 1' });
  await gate.deny(await propose(gate));
  await propose(gate);
  await propose(gate);
  expect(await gate.pending()).toHaveLength(2);
});
