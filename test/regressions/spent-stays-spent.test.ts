import { describe, expect, test } from 'vitest';
import { builtGate } from '../harness/built-gate.js';
import { sallyport, tempFolder } from '../harness/cli.js';

const tools = [{ name: 'pay' }, { name: 'refund' }, { name: 'tip' }];
const limit = (fields = {}) => ({ kind: 'monetary_limit', arg: 'amount', max_total: 100, ...fields });
const call = (tool: string, amount: number, run_id?: string) => ({ tool, args: { amount }, run_id });

describe("a run's budget", () => {
  test('gives no room back after any edit that keeps the limit', async () => {
    const first = limit({ tools: ['pay', 'refund'] });
    const gate = await builtGate({ repeat_window: '0', tools, guards: [first] });
    await gate.spend(call('pay', 30, 'run'));
    await gate.spend(call('refund', 60, 'run'));

    const edits = {
      'another limit above it': [limit({ tools: ['tip'] }), first],
      'a name': [{ ...first, name: 'payments' }],
      'another kind': [{ ...first, kind: 'run_budget' }],
      'a pointer in other letters': [{ ...first, arg: '/Amount' }],
      'more tools': [limit()],
      'fewer tools': [limit({ tools: ['pay'] })],
    };
    for (const [edit, guards] of Object.entries(edits)) {
      await gate.reload({ repeat_window: '0', tools, guards });
      expect(await gate.ask(call('pay', 11, 'run')), edit).toMatchObject({ decision: 'deny' });
      const fitting = await gate.ask(call('pay', 10, 'run'));
      expect(fitting, edit).toMatchObject({ decision: 'allow' });
      await gate.revoke(fitting);
    }
  });

  test('is not taken up by what other tools spent, nor counted twice by two limits', async () => {
    const gate = await builtGate({ tools, guards: [limit({ tools: ['pay'] }), limit({ max_total: 250 })] });
    await gate.spend(call('pay', 100, 'run'));
    await gate.reload({
      tools,
      guards: [limit({ tools: ['tip'] }), limit({ tools: ['pay'] }), limit({ max_total: 250 })],
    });
    await gate.spend(call('tip', 100, 'run'));
    await gate.spend(call('refund', 50, 'run'));
    expect(await gate.ask(call('refund', 1, 'run'))).toMatchObject({ decision: 'deny' });
  });

  test('counts a call without the argument as free only if it does not name the tool', async () => {
    const guards = [limit({ name: 'typo', arg: 'ammount', tools: ['pay'] }), limit({ arg: 'cost' })];
    const gate = await builtGate({ tools, guards });
    expect(await gate.ask(call('pay', 999, 'run'))).toMatchObject({
      decision: 'deny',
      rule: 'guard.typo',
      reason: expect.stringContaining('ammount cannot be counted'),
    });
    expect(await gate.ask(call('tip', 999, 'run'))).toMatchObject({ decision: 'allow' });
  });
});

test('`validate` refuses a misspelled amount in a budget that names no tools', async () => {
  const config = `tool_gate:
  tools: [{name: pay, args: {amount: {min: 0}}}]
  guards: [{kind: monetary_limit, arg: ammount, max_total: 100}]`;
  const { code, stdout, stderr } = await sallyport(['validate'], {
    cwd: tempFolder({ 'sallyport.yaml': config }),
  });
  expect([code, stdout + stderr]).toEqual([1, expect.stringMatching(/:3:.*did you mean `amount`/s)]);
});

describe('a daily cap', () => {
  const capped = (rule: object, arg = 'amount') => ({
    ...rule,
    on_mismatch: 'deny',
    args: { [arg]: { max_per_day: 100 } },
  });

  test('gives no room back when its rule is reworded, and no more than is left', async () => {
    const gate = await builtGate({ repeat_window: '0', tools: [capped({ match: 'pay_*' })] });
    await gate.spend(call('pay_card', 90));
    for (const [rule, tool] of [
      [capped({ match: 'pay*' }), 'payout'],
      [capped({ match: 'pay_*' }, '/amount'), 'pay_bank'],
      [capped({ match: 'pay_b*' }), 'pay_bank'],
      [capped({ name: 'pay_card' }), 'pay_card'],
    ] as const) {
      await gate.reload({ repeat_window: '0', tools: [rule] });
      expect(await gate.ask(call(tool, 11)), JSON.stringify(rule)).toMatchObject({ decision: 'deny' });
      const fitting = await gate.ask(call(tool, 10));
      expect(fitting, JSON.stringify(rule)).toMatchObject({ decision: 'allow' });
      await gate.revoke(fitting);
    }
  });

  test('takes over what named rules spent when one pattern replaces them, across a restart', async () => {
    const other = capped({ name: 'tip' });
    const gate = await builtGate({
      tools: [capped({ name: 'pay_card' }), capped({ name: 'pay_bank' }), other],
    });
    for (const tool of ['pay_card', 'pay_bank', 'tip']) await gate.spend(call(tool, 45));
    await gate.stop();
    gate.edit({ tools: [capped({ match: 'pay_*' }), other] });
    await gate.start();
    await gate.spend(call('pay_cash', 10));
    expect(await gate.ask(call('pay_cash', 1))).toMatchObject({ decision: 'deny' });
    await gate.spend(call('tip', 55));
  });

  test('takes on nothing of a broader cap that stood beside it', async () => {
    const gate = await builtGate({ tools: [capped({ match: 'pay_*' }), capped({ match: '*' })] });
    await gate.spend(call('tip', 100));
    await gate.reload({ tools: [capped({ match: 'pay_*' }), { name: 'tip' }] });
    await gate.spend(call('pay_card', 100));
  });

  test('holds for an agent that makes up hundreds of tool names', async () => {
    const gate = await builtGate({
      tools: [{ match: 'ping_*', on_mismatch: 'deny', max_calls_per_day: 300 }],
    });
    const answers = await Promise.all(Array.from({ length: 320 }, (_, n) => gate.ask({ tool: `ping_${n}` })));
    expect(answers.filter(({ decision }) => decision === 'allow')).toHaveLength(300);
  });
});

test('neither a grant nor a remembered approval answers a review threshold', async () => {
  const waived = { require_approval: true, allow_grants: true, remember_approval: true };
  const gate = await builtGate({
    tools: [{ name: 'pay', ...waived, args: { amount: { review_above: 100 } } }],
  });
  await gate.request('/operator/grants', { body: { tool: 'pay', duration: '1h' } });
  expect(await gate.ask(call('pay', 100))).toMatchObject({ decided_by: 'grant' });
  const large = await gate.ask(call('pay', 999_999));
  expect(large).toMatchObject({
    state: 'pending',
    reason: expect.stringContaining('above review_above 100'),
  });
  await gate.approve(large);
  expect(await gate.ask(call('pay', 999_999))).toMatchObject({ state: 'pending' });
});
