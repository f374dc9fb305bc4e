import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { describe, expect, test } from 'vitest';
import { AGENT_TOKEN, OPERATOR_TOKEN, START_MS, startGate } from '../harness/gate.js';
import { head, rawSocket } from './raw-socket.js';

const tools = '- name: lookup';
const body = '{"tool":"lookup"}';
const refusal = (status, cause) => ({ status, error: expect.stringContaining(cause) });

function signed(text, { token = AGENT_TOKEN, offsetSeconds = 0 } = {}) {
  const time = START_MS / 1000 + offsetSeconds;
  const mac = createHmac('sha256', token).update(`${time}.${text}`).digest('hex');
  return { headers: { 'X-Draftcat-Signature': `t=${time},v1=${mac}` } };
}

describe('tokens', () => {
  test("every gate route wants an agent's token", async () => {
    const gate = await startGate({ tools });
    const allowed = await gate.ask(body);
    for (const [token, expected] of [
      [null, refusal(401, 'Authorization: Bearer')],
      [`${AGENT_TOKEN}x`, refusal(401, 'unauthorized')],
      [OPERATOR_TOKEN, refusal(403, "an agent's token")],
    ]) {
      expect(await gate.ask(body, { token })).toEqual(expected);
      expect(await gate.poll(allowed, { token })).toEqual(expected);
      for (const verb of ['consume', 'revoke', 'complete'])
        expect(await gate[verb](allowed, {}, { token })).toEqual(expected);
    }
    expect(await gate.receipts()).toHaveLength(1);
  });

  test('the token is judged before any of the body arrives', async () => {
    const gate = await startGate({ tools });
    const { socket } = await rawSocket(gate);
    socket.write(head('POST /gate/tool-call', 99_000_000, 'wrong'));
    expect((await once(socket, 'data'))[0]).toMatch(/^HTTP\/1.1 401.*www-authenticate: Bearer/s);
  });

  test('replaced credentials count from the next request', async () => {
    const gate = await startGate({ tools });
    gate.server.replaceCredentials({ agentToken: 'rotated', callers: [], operators: [] });
    expect((await gate.ask(body)).status).toBe(401);
    expect((await gate.request('/operator/pending')).status).toBe(401);
    expect((await gate.ask(body, { token: 'rotated' })).status).toBe(200);
  });
});

describe('signatures', () => {
  const config = 'webhook: {require_signature: true, max_body_bytes: 200}';

  test('when required, gate POSTs need one; polls and operators do not', async () => {
    const gate = await startGate({ tools, config });
    expect(await gate.ask(body)).toEqual(refusal(401, 'X-Draftcat-Signature is required'));
    const allowed = await gate.ask(body, signed(body));
    expect((await gate.poll(allowed)).state).toBe('allowed');
    expect((await gate.approve(allowed)).status).toBe(409);
    expect((await gate.consume(allowed)).status).toBe(401);
    const claim = JSON.stringify({ binding_hash: allowed.binding_hash });
    expect((await gate.consume(allowed, {}, signed(claim))).permit).toBe('execute');
  });

  test('one that is sent is checked even when none is required', async () => {
    const gate = await startGate({ tools });
    for (const [options, cause] of [
      [signed('{"tool":"other"}'), 'does not match'],
      [signed(body, { token: 'other' }), 'does not match'],
      [signed(body, { offsetSeconds: -301 }), 'more than 5m'],
      [signed(body, { offsetSeconds: 301 }), 'more than 5m'],
      [{ headers: { 'X-Draftcat-Signature': 'v1=abc' } }, 'must read'],
    ])
      expect(await gate.ask(body, options)).toEqual(refusal(401, cause));
    expect(await gate.receipts()).toEqual([]);
    expect((await gate.ask(body, signed(body, { offsetSeconds: -300 }))).status).toBe(200);
  });

  test('each works once, in a race, after a restart and in its last second', async () => {
    const gate = await startGate({ tools, config });
    const answers = await Promise.all(Array.from({ length: 10 }, () => gate.ask(body, signed(body))));
    expect(answers.filter((answer) => answer.status === 200)).toHaveLength(1);
    await gate.restart();
    await gate.advance(300_000);
    expect(await gate.ask(body, signed(body))).toEqual(refusal(401, 'used before'));
  });

  test('the order is token, size, signature, syntax', async () => {
    const gate = await startGate({ tools, config });
    const large = '{'.repeat(201);
    const answers = [
      await gate.ask(large, { token: 'wrong' }),
      await gate.ask(large),
      await gate.ask('{'),
      await gate.ask('{', signed('{')),
    ];
    expect(answers).toEqual([
      refusal(401, 'token'),
      refusal(413, '200 bytes'),
      refusal(401, 'Signature'),
      refusal(400, 'invalid JSON'),
    ]);
  });
});
