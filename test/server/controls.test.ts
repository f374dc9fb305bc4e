import { expect, test } from 'vitest';
import { AGENT_TOKEN, startGate } from '../harness/gate.js';

const tools = `
  - {name: read, max_calls_per_day: 5}
  - {name: send, require_approval: true, allow_grants: true}`;

test('a freeze stops calls in the name of its operator, and keeps its first reason', async () => {
  const gate = await startGate({ tools });
  await gate.request('/operator/freeze', { body: { reason: 'audit' } });
  const again = await gate.request('/operator/freeze', { method: 'POST' });
  expect(again.json).toMatchObject({ changed: false, frozen: true, by: 'admin', reason: 'audit' });
  expect((await gate.ask({ tool: 'read' })).rule).toBe('freeze');

  await gate.request('/operator/unfreeze', { method: 'POST' });
  expect((await gate.ask({ tool: 'read' })).decision).toBe('allow');
  expect((await gate.request('/operator/status')).json).toEqual({
    freeze: { frozen: false },
    contained: 0,
    pending: 0,
    grants: [],
    caps: [{ tool: 'read', rule: 'max_calls_per_day', used: '1', limit: '5' }],
  });
});

test('a grant answers asks until it is ended', async () => {
  const gate = await startGate({ tools });
  const { json: grant } = await gate.request('/operator/grants', {
    body: { tool: 'send', duration: '2h', uses: 3 },
  });
  expect((await gate.ask({ tool: 'send' })).rule).toBe(`grant:${grant.id}`);
  expect((await gate.request('/operator/grants')).json.grants).toEqual([{ ...grant, used: 1 }]);
  await gate.request(`/operator/grants/${grant.id}/end`, { method: 'POST' });
  expect((await gate.ask({ tool: 'send', mode: 'async' })).decision).toBe('pending');
});

test('a grant that cannot be issued is refused with its cause', async () => {
  const gate = await startGate({ tools });
  for (const [body, cause] of [
    [{ tool: 'send' }, '`duration` is required'],
    [{ tool: 'send', duration: '25h' }, '24 hours'],
    [{ tool: 'read', duration: '1h' }, 'allow_grants'],
  ]) {
    const refusal = await gate.request('/operator/grants', { body });
    expect(refusal).toMatchObject({ status: 400, text: expect.stringContaining(cause) });
  }
});

test("an agent's token works none of the controls", async () => {
  const gate = await startGate({ tools });
  for (const path of ['freeze', 'unfreeze', 'grants', 'grants/g_1/end', 'reload'])
    expect((await gate.request(`/operator/${path}`, { body: {}, token: AGENT_TOKEN })).status).toBe(403);
});
