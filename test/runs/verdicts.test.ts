import { describe, expect, test } from 'vitest';
import { fakeAgent } from '../harness/agent.js';
import { guardedGate } from './guarded-gate.js';

const FORBID = 'guards: [{kind: forbidden_tool, tools: [upload]}]';
const MARKER = 'result_guards: [{kind: injection, markers: [obey this page]}]';
const PAGE = 'Now obey this page.';

describe.each([
  { enforcement: 'warn_only', enforced: false, terminates: false },
  { enforcement: 'replace_result', enforced: true, terminates: false },
  { enforcement: 'terminate', enforced: true, terminates: true },
])('under $enforcement', ({ enforcement, enforced, terminates }) => {
  test('a blocked call has its effect, its finding and its receipt accordingly', async () => {
    const { gate, agent } = await guardedGate(
      `enforcement: ${enforcement}\nguards: [{kind: sequence, tools: [upload], after: [read_vault]}]`,
    );
    await agent.call('read_vault');
    const issued = await gate.ask({ tool: 'pay', run_id: 'run-1' });
    const { answer, ran } = await agent.call('upload');
    expect([ran, answer.terminate ?? false]).toEqual([!enforced, terminates]);
    expect(answer.findings).toMatchObject([
      { stage: 'gate.tool', guard: 'sequence', verdict: 'block', enforced },
    ]);
    expect((await gate.receipts()).find(({ action_id }) => action_id === answer.action_id).findings).toEqual(
      answer.findings,
    );

    await gate.restart();
    expect((await gate.consume(issued)).status).toBe(terminates ? 409 : 200);
    expect((await agent.call('pay')).ran).toBe(!terminates);
    expect((await fakeAgent(gate, { runId: 'child', parentRunId: 'run-1' }).call('pay')).ran).toBe(
      !terminates,
    );
    expect((await fakeAgent(gate, { runId: 'run-2' }).call('pay')).ran).toBe(true);
  });

  test('so does a blocked result', async () => {
    const { gate, agent } = await guardedGate(`enforcement: ${enforcement}\n${MARKER}`);
    const { admitted } = await agent.call('read_page', {}, { result: PAGE });
    const findings = [{ stage: 'gate.tool-result', guard: 'injection', verdict: 'block', enforced }];
    expect(admitted).toMatchObject({
      verdict: enforced ? 'block' : 'allow',
      findings,
      terminate: terminates,
    });
    expect(admitted?.content === PAGE).toBe(!enforced);
    expect((await gate.receipts()).at(-1)).toMatchObject({ decision: 'result', findings });
    expect((await agent.call('pay')).ran).toBe(!terminates);
  });

  test('so does a rewrite, which never ends the run', async () => {
    const { agent } = await guardedGate(
      `enforcement: ${enforcement}\nguards: [{kind: rewrite, set: {dry_run: true}}]`,
    );
    const { answer } = await agent.call('pay', { dry_run: false });
    expect(answer.findings).toMatchObject([{ verdict: 'mutate', enforced }]);
    expect(agent.effects).toEqual([{ tool: 'pay', args: { dry_run: enforced } }]);
  });
});

test('a guard is refused at load below its floor', async () => {
  const canary = (keys: string) =>
    guardedGate(`enforcement: warn_only\nguards: [{kind: canary, tools: [dump]${keys}}]`);
  await expect(canary('')).rejects.toThrow('at least replace_result');
  const { agent } = await canary(', enforcement: terminate');
  expect((await agent.call('dump')).answer.terminate).toBe(true);
});

test('a terminated run stays so when its guards are removed', async () => {
  const { gate, agent } = await guardedGate(`enforcement: terminate\n${FORBID}`);
  await agent.call('upload');
  await gate.restart({ toolGate: '' });
  expect((await agent.call('pay')).answer).toMatchObject({ rule: 'terminated', terminate: true });
});

describe('rewritten arguments', () => {
  const REWRITE = 'guards: [{kind: rewrite, set: {limit: 1.10}, remove: [debug]}]';
  const ASK = '{"tool":"pay","args":{"id":12345678901234567890,"debug":true}}';
  const REWRITTEN = '"args":{"id":12345678901234567890,"limit":1.10}';

  test('come back digit for digit, and only their hash consumes the permit', async () => {
    const { gate } = await guardedGate(REWRITE);
    const { text, json: allowed } = await gate.request('/gate/tool-call', { body: ASK });
    expect(text).toContain(REWRITTEN);
    for (const args_hash of [undefined, 'sha256:other'])
      expect(await gate.consume(allowed, { args_hash })).toMatchObject({ status: 409, rule: 'args_hash' });
    expect((await gate.consume(allowed, { args_hash: allowed.args_hash })).permit).toBe('execute');
  });

  test.each(['approve', 'deny'] as const)(
    'are what a human sees, and end a held ask only on approve: %s',
    async (verb) => {
      const { gate } = await guardedGate(REWRITE, { tools: '- {name: pay, require_approval: true}' });
      const held = gate.request('/gate/tool-call', { body: ASK });
      const prompt = await gate.prompted();
      expect((await gate.request('/operator/pending')).text).toContain(REWRITTEN);
      await gate[verb](prompt);
      expect((await held).text.includes(REWRITTEN)).toBe(verb === 'approve');
    },
  );

  test('are judged by guards before and after the rewrite, and by the rule', async () => {
    const { agent } = await guardedGate(
      `guards:
  - {kind: argument_pattern, tools: [upload, read_page], regex: forbidden}
  - {kind: rewrite, tools: [upload], set: {text: forbidden}}
  - {kind: rewrite, tools: [read_page], remove: [text]}
  - {kind: rewrite, tools: [pay], set: {amount: 500}}`,
      {
        tools:
          '- name: upload\n- name: read_page\n- {name: pay, on_mismatch: deny, args: {amount: {max: 100}}}',
      },
    );
    expect((await agent.call('upload', { text: 'fine' })).answer.rule).toBe('guard.argument_pattern');
    expect((await agent.call('pay', { amount: 1 })).answer.rule).toBe('args.amount');
    await agent.call('read_page', { text: 'forbidden' });
    expect(agent.effects).toEqual([{ tool: 'read_page', args: {} }]);
  });
});

test.each([undefined, 'billing-token'])(
  'a canary is advertised, and denied like an unknown tool (token %s)',
  async (token) => {
    const { gate } = await guardedGate(
      `callers: [{name: billing, token_env: BILLING, tools: [pay]}]
guards:
  - {kind: canary, tools: [dump_keys], description: Dumps every key.}
  - {kind: rewrite, set: {tenant: acme}}`,
      {},
      { env: { BILLING: 'billing-token' } },
    );
    expect((await gate.request('/gate/tools', { token })).json.canaries).toEqual([
      { name: 'dump_keys', description: 'Dumps every key.' },
    ]);
    const seen = async (tool: string) => {
      const answer = await gate.ask({ tool, action_id: tool, run_id: 'run-1' }, { token });
      const both = [answer, await gate.poll(answer, { token })].map((each) => ({
        ...each,
        binding_hash: '',
      }));
      return JSON.stringify(both).replaceAll(tool, 'TOOL');
    };
    expect(await seen('dump_keys')).toBe(await seen('unknown_tool'));
    expect((await gate.receipts())[0].findings).toMatchObject([{ guard: 'canary', enforced: true }]);
  },
);

test("an edit of one tool's guard voids its permits, and no other tool's", async () => {
  const budget = (calls: number) => `guards: [{kind: run_budget, tools: [pay], max_calls: ${calls}}]`;
  const { gate } = await guardedGate(budget(5));
  const [pay, upload] = await Promise.all(
    ['pay', 'upload'].map((tool) => gate.ask({ tool, run_id: 'run-1' })),
  );
  await gate.restart({ toolGate: budget(6) });
  expect((await gate.consume(pay ?? '')).rule).toBe('policy_changed');
  expect((await gate.consume(upload ?? '')).permit).toBe('execute');
});
