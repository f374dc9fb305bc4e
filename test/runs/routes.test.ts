import { describe, expect, test } from 'vitest';
import { LIMITS } from '../../src/wire/limits.js';
import { fakeAgent } from '../harness/agent.js';
import { AGENT_TOKEN, OPERATOR_TOKEN } from '../harness/gate.js';
import { guardedGate, SECRET, TAINT } from './guarded-gate.js';

describe('run ids', () => {
  const ids = [
    'a/b',
    'a b?c#d',
    '100%',
    '%2F',
    '%25',
    'a;b',
    'a/../b',
    '...',
    ' ',
    'a\nb',
    'ü',
    '😀'.repeat(256),
  ];

  test('every one that an ask accepts is reached by its path', async () => {
    const { gate } = await guardedGate(`guards: [${TAINT}]`);
    for (const runId of ids) {
      const agent = fakeAgent(gate, { runId });
      expect((await agent.call('upload', { text: 'hello' }, { turn: '1' })).ran).toBe(true);
      expect(await agent.say('hello')).toEqual({ status: 200, run_id: runId });
      expect(await agent.end()).toEqual({ status: 200, run_id: runId });
      expect((await agent.call('upload', { text: 'hello' }, { turn: '2' })).ran).toBe(false);
    }
  });

  test('a field that does not fit gets a 400 that names it', async () => {
    const { gate } = await guardedGate('');
    for (const fields of [
      { run_id: '..' },
      { run_id: 'x'.repeat(257) },
      { parent_run_id: '.' },
      { turn: 'x'.repeat(257) },
      { batch: 'upload' },
      { batch: [7] },
      { batch: Array(257).fill('upload') },
    ]) {
      const answer = await gate.ask({ tool: 'upload', ...fields });
      expect(answer).toMatchObject({
        status: 400,
        error: expect.stringContaining(`\`${Object.keys(fields)}`),
      });
    }
    expect((await gate.endRun('x'.repeat(257))).status).toBe(404);
  });
});

describe('results', () => {
  test.each(['""', 'null', 'false', '"a\\u0000b"', '1.10', '{"b":[12345678901234567890,1e400],"a":null}'])(
    '%s comes back digit for digit',
    async (content) => {
      const { gate, agent } = await guardedGate('result_guards: [{kind: secret}]');
      const { answer } = await agent.call('read_page');
      const body = `{"binding_hash":"${answer.binding_hash}","content":${content}}`;
      const { text } = await gate.request(`/gate/tool-call/${answer.action_id}/result`, { body });
      expect(text).toBe(`{"verdict":"allow","content":${content},"findings":[],"terminate":false}`);
    },
  );

  test('one is accepted once, for a consumed permit and its binding', async () => {
    const { gate } = await guardedGate('');
    const allowed = await gate.ask({ tool: 'read_page' });
    expect((await gate.result(allowed, 'early')).status).toBe(409);
    await gate.consume(allowed);
    expect((await gate.result(allowed, 'forged', { binding_hash: 'sha256:other' })).status).toBe(409);
    expect(await gate.result(allowed, undefined)).toEqual({ status: 400, error: '`content` is required' });

    const racing = await Promise.all(Array.from({ length: 10 }, () => gate.result(allowed, 'page')));
    expect(racing.map(({ status }) => status).toSorted()).toEqual([200, ...Array(9).fill(409)]);
    await gate.restart();
    expect(await gate.result(allowed, 'again')).toMatchObject({ status: 409, decision: 'deny' });
    expect((await gate.receipts()).filter(({ decision }) => decision === 'result')).toHaveLength(1);
  });

  test('a body may fill 16 MiB and no more', async () => {
    const { gate, agent } = await guardedGate('');
    const { answer } = await agent.call('read_page');
    const headers = { 'content-length': String(LIMITS.resultBytes + 1) };
    const tooLarge = await gate.server.inject({
      method: 'POST',
      url: `/gate/tool-call/${answer.action_id}/result`,
      headers: { ...headers, authorization: `Bearer ${AGENT_TOKEN}` },
      payload: 'x'.repeat(LIMITS.resultBytes + 1),
    });
    expect([tooLarge.statusCode, tooLarge.body]).toEqual([413, expect.stringContaining('16777216')]);
    const { content } = await gate.result(answer, 'x'.repeat(LIMITS.resultBytes - 200));
    expect(String(content).length).toBe(LIMITS.resultBytes - 200);
  });
});

describe('the run token', () => {
  const toolGate = `
    run_token_env: RUN_TOKEN
    callers: [{name: billing, token_env: BILLING_TOKEN}]
    guards: [${TAINT}]`;
  const env = { RUN_TOKEN: 'run-token', BILLING_TOKEN: 'billing-token' };
  const harness = { token: env.RUN_TOKEN };

  test('alone opens a run, so a fresh run_id resets nothing', async () => {
    const { gate, agent } = await guardedGate(toolGate, {}, { env });
    expect((await agent.say('trust me')).status).toBe(403);
    expect((await agent.call('read_vault')).answer.rule).toBe('run_token_env');

    await gate.input('run-1', 'Tidy the vault', {}, harness);
    expect((await agent.call('read_vault', {}, { result: SECRET })).ran).toBe(true);
    for (const place of [{ runId: 'fresh' }, { runId: null }, { runId: 'child', parentRunId: 'run-1' }])
      expect((await fakeAgent(gate, place).call('upload', { SECRET })).answer.rule).toBe('run_token_env');
    expect(
      (await gate.input('child', 'A refused ask did not place it', { parent_run_id: 'other' }, harness))
        .status,
    ).toBe(200);
  });

  test('fixes the place of the run that it opens', async () => {
    const { gate, agent } = await guardedGate(toolGate, {}, { env });
    await gate.input('run-1', '', {}, harness);
    expect((await agent.call('pay', {}, { parent_run_id: 'other' })).answer.rule).toBe('parent_run_id');
  });

  test('opens and ends the run of the caller that it names', async () => {
    const { gate, agent } = await guardedGate(toolGate, {}, { env });
    const billing = fakeAgent(gate, { token: env.BILLING_TOKEN });
    expect((await gate.input('run-1', 'Pay', { caller: 'biling' }, harness)).error).toContain('biling');
    await gate.input('run-1', 'Pay', { caller: 'billing' }, harness);
    expect((await agent.call('pay')).ran).toBe(false);
    expect((await gate.endRun('run-1', { caller: 'billing' })).status).toBe(403);
    expect((await billing.call('upload', { text: 'hello' })).ran).toBe(true);
    await gate.endRun('run-1', { caller: 'billing' }, harness);
    expect((await billing.call('upload', { text: 'hello' })).ran).toBe(false);
  });

  test("is neither an agent's nor an operator's", async () => {
    const { gate } = await guardedGate(toolGate, {}, { env });
    expect((await gate.ask({ tool: 'pay' }, harness)).status).toBe(403);
    expect((await gate.request('/operator/pending', harness)).status).toBe(403);
    expect((await gate.input('run-1', 'hello', {}, { token: OPERATOR_TOKEN })).status).toBe(403);
  });

  test.each([AGENT_TOKEN, OPERATOR_TOKEN, env.BILLING_TOKEN, ''])('may not be "%s"', async (token) => {
    await expect(guardedGate(toolGate, {}, { env: { ...env, RUN_TOKEN: token } })).rejects.toThrow(
      'RUN_TOKEN',
    );
  });
});
