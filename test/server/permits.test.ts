import { describe, expect, test } from 'vitest';
import { startGate } from '../harness/gate.js';

const tools = `
  - name: refund
  - name: update_record
    require_approval: true`;
const refund = { action_id: 'refund-1', tool: 'refund', args: { amount: 100 } };
const OTHER_HASH = `sha256:${'0'.repeat(64)}`;
const HOUR_MS = 3_600_000;

describe('consuming', () => {
  test('an allow is no permit; the first consume is, and the second is not', async () => {
    const gate = await startGate({ tools });
    const allowed = await gate.ask(refund);
    expect(allowed).toMatchObject({ status: 200, state: 'allowed', execution_status: 'not_started' });
    expect(allowed.permit).toBeUndefined();
    expect(await gate.consume(allowed)).toMatchObject({ status: 200, state: 'consumed', permit: 'execute' });

    const later = [await gate.consume(allowed), await gate.poll(allowed), await gate.ask(refund)];
    expect(later).toMatchObject([
      { status: 409, decision: 'deny', state: 'consumed' },
      { status: 200, decision: 'allow', state: 'consumed', execution_status: 'unreported' },
      { status: 200, decision: 'allow', state: 'consumed' },
    ]);
    expect(later.filter((answer) => answer.permit)).toEqual([]);
  });

  test('twenty racing consumes release one permit', async () => {
    const gate = await startGate({ tools });
    const allowed = await gate.ask(refund);
    const answers = await Promise.all(Array.from({ length: 20 }, () => gate.consume(allowed)));
    expect(answers.filter((answer) => answer.permit === 'execute')).toHaveLength(1);
    expect(answers.filter((answer) => answer.status === 409)).toHaveLength(19);
  });

  test.each([OTHER_HASH, '', null])('the binding %s is refused and spends nothing', async (binding_hash) => {
    const gate = await startGate({ tools });
    const allowed = await gate.ask(refund);
    const refusal = { status: 409, decision: 'deny', rule: 'wrong_binding' };
    expect(await gate.consume(allowed, { binding_hash })).toMatchObject(refusal);
    expect((await gate.consume(allowed)).permit).toBe('execute');
  });

  test('a denied, a pending and an expired action give no permit', async () => {
    const gate = await startGate({ tools });
    const expired = await gate.ask(refund);
    await gate.advance(4 * HOUR_MS);
    const actions = {
      expired,
      denied: await gate.ask({ tool: 'wire_money' }),
      pending: await gate.ask({ tool: 'update_record', mode: 'async' }),
    };
    for (const [state, action] of Object.entries(actions)) {
      const answer = await gate.consume(action);
      expect(answer).toMatchObject({ status: 409, decision: 'deny', state });
      expect(answer.permit).toBeUndefined();
    }
  });

  test('a permit with a precondition is consumed only on the target that was approved', async () => {
    const gate = await startGate({ tools });
    const precondition = 'etag:"v7"';
    const call = { action_id: 'crm-update-88', tool: 'update_record', args: { id: 88, stage: 'won' } };
    const asked = await gate.ask({ ...call, precondition, mode: 'async' });
    expect(await gate.pending()).toMatchObject([{ precondition }]);
    await gate.approve(asked);

    const refusal = { status: 409, decision: 'deny', state: 'allowed', rule: 'precondition_failed' };
    expect(await gate.consume(asked)).toMatchObject(refusal);
    expect(await gate.consume(asked, { precondition: 'etag:"v8"' })).toMatchObject(refusal);
    expect((await gate.consume(asked, { precondition })).permit).toBe('execute');
  });

  test('a precondition is ignored when none was bound', async () => {
    const gate = await startGate({ tools });
    expect((await gate.consume(await gate.ask(refund), { precondition: 'v1' })).permit).toBe('execute');
  });
});

describe('retrying', () => {
  test('the same ask returns the same action, however its keys are ordered and however late', async () => {
    const gate = await startGate({ tools });
    const first = await gate.ask({ ...refund, args: { a: 1, b: 2 } });
    await gate.advance(HOUR_MS);
    expect(await gate.ask({ ...refund, args: { b: 2, a: 1 } })).toEqual(first);
    expect(await gate.receipts()).toHaveLength(1);
  });

  test('a retry of a pending ask opens no second prompt', async () => {
    const gate = await startGate({ tools });
    const call = { action_id: 'u-1', tool: 'update_record', mode: 'async' };
    await gate.ask(call);
    expect(await gate.ask(call)).toMatchObject({ status: 202, approval_id: 'u-1' });
    expect(await gate.pending()).toHaveLength(1);
  });

  test.each([
    ['args', { amount: 900 }],
    ['tool', 'update_record'],
    ['agent', 'other'],
    ['run_id', 'other'],
    ['precondition', 'v2'],
    ['cwd', '/srv'],
    ['server', 'other'],
    ['expires_at', '2026-09-17T15:00:00Z'],
  ])('the same id with other %s is a conflict that can consume nothing', async (field, value) => {
    const gate = await startGate({ tools });
    const first = await gate.ask(refund);
    const conflict = await gate.ask({ ...refund, [field]: value });
    expect(conflict).toMatchObject({ status: 409, decision: 'deny', reason: expect.stringContaining(field) });
    expect((await gate.consume(conflict)).permit).toBeUndefined();
    expect(await gate.poll(first)).toEqual(first);
  });

  test('an approval of 100 does not cover 900 under the same id', async () => {
    const gate = await startGate({ tools });
    const call = { action_id: 'pay-1', tool: 'update_record', mode: 'async' };
    await gate.approve(await gate.ask({ ...call, args: { amount: 100 } }));
    const conflict = await gate.ask({ ...call, args: { amount: 900 } });
    expect([conflict.status, (await gate.consume(conflict)).status]).toEqual([409, 409]);
  });

  test('asks without an id are separate actions', async () => {
    const gate = await startGate({ tools });
    const asks = [undefined, null, '', '  '].map((action_id) => gate.ask({ ...refund, action_id }));
    const ids = (await Promise.all(asks)).map((answer) => answer.action_id);
    expect(new Set(ids).size).toBe(4);
    for (const id of ids) expect(id).toMatch(/^tc_[0-9a-f]{32}$/);
  });
});

describe('deadlines', () => {
  test('expires_at narrows the window, and the permit is void from that instant', async () => {
    const gate = await startGate({ tools });
    const allowed = await gate.ask({ ...refund, expires_at: '2026-09-17T16:01:00+02:00' });
    expect(allowed.expires_at).toBe('2026-09-17T14:01:00Z');
    await gate.advance(59_999);
    expect((await gate.poll(allowed)).state).toBe('allowed');
    await gate.advance(1);
    expect(await gate.consume(allowed)).toMatchObject({ status: 409, state: 'expired' });
  });

  test('expires_at never extends the window, and a later retry with it still matches', async () => {
    const gate = await startGate({ tools });
    const call = { ...refund, expires_at: '2030-01-01T00:00:00Z' };
    const allowed = await gate.ask(call);
    expect(allowed.expires_at).toBe('2026-09-17T18:00:00Z');
    await gate.advance(HOUR_MS);
    expect(await gate.ask(call)).toEqual(allowed);
  });
});

describe('revoking and completing', () => {
  test('a revoked permit cannot be consumed, and revoking it again is no conflict', async () => {
    const gate = await startGate({ tools });
    const allowed = await gate.ask(refund);
    expect((await gate.revoke(allowed, { binding_hash: OTHER_HASH })).status).toBe(409);
    const revoked = { status: 200, decision: 'deny', state: 'denied', decided_by: 'caller', rule: 'revoked' };
    expect([await gate.revoke(allowed), await gate.revoke(allowed)]).toMatchObject([revoked, revoked]);
    expect((await gate.consume(allowed)).status).toBe(409);
  });

  test('revoking closes a prompt, but cannot undo a consume', async () => {
    const gate = await startGate({ tools });
    await gate.revoke(await gate.ask({ tool: 'update_record', mode: 'async' }));
    expect(await gate.pending()).toEqual([]);
    const consumed = await gate.consume(await gate.ask(refund));
    expect(await gate.revoke(consumed)).toMatchObject({ status: 409, state: 'consumed' });
  });

  test('an outcome is recorded once, and only after the consume', async () => {
    const gate = await startGate({ tools });
    const allowed = await gate.ask(refund);
    const report = { status: 'failed', result_hash: OTHER_HASH };
    expect(await gate.complete(allowed, report)).toMatchObject({ status: 409, rule: 'not_consumed' });
    await gate.consume(allowed);
    expect((await gate.complete(allowed, { binding_hash: OTHER_HASH })).status).toBe(409);

    const recorded = await gate.complete(allowed, report);
    expect(recorded).toMatchObject({
      status: 200,
      execution_status: 'failed',
      result_hash: OTHER_HASH,
      completed_at: '2026-09-17T14:00:00Z',
      execution_evidence: 'caller_attestation',
    });
    expect(await gate.complete(allowed, report)).toEqual(recorded);
    expect(await gate.complete(allowed)).toMatchObject({ status: 409, rule: 'other_outcome' });
    const decisions = (await gate.receipts()).map((receipt) => receipt.decision);
    expect(decisions).toEqual(['policy_approve', 'consume', 'outcome']);
  });
});

describe('restarting', () => {
  test('a permit survives, a spent one stays spent, and pending work that is not kept expires with a receipt', async () => {
    const gate = await startGate({ tools, config: 'state: {keep_arguments: 0}' });
    const allowed = await gate.ask(refund);
    const spent = await gate.consume(await gate.ask({ tool: 'refund' }));
    const pending = await gate.ask({ tool: 'update_record', mode: 'async' });
    await gate.restart();
    expect((await gate.receipts()).at(-1)).toMatchObject({
      decision: 'interrupted',
      action_id: pending.action_id,
    });
    expect(await gate.poll(pending)).toMatchObject({ decision: 'deny', state: 'expired' });
    expect((await gate.consume(spent)).status).toBe(409);
    expect((await gate.consume(allowed)).permit).toBe('execute');
  });

  test("an edit of one rule voids that tool's permits and no others", async () => {
    const gate = await startGate({ tools: '- name: refund\n- name: lookup' });
    const [edited, untouched] = [await gate.ask(refund), await gate.ask({ tool: 'lookup' })];
    await gate.restart({ tools: '- {name: refund, max_calls_per_day: 9}\n- name: lookup' });
    expect(await gate.consume(edited)).toMatchObject({ status: 409, state: 'expired' });
    expect(await gate.ask(refund)).toMatchObject({ status: 409, reason: expect.stringContaining('policy') });
    expect((await gate.consume(untouched)).permit).toBe('execute');
  });
});
