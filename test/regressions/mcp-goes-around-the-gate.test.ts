import { expect, test, vi } from 'vitest';
import { startGate } from '../harness/gate.js';
import { said, scripted } from '../mcp/scripted.js';

const ANY = { tools: '- match: "mcp__s__*"' };

test("a cancelled call's late result does not answer a new request with its id", async () => {
  const proxy = scripted(await startGate(ANY), { 'tools/call': undefined });
  proxy.send({ id: 7, method: 'tools/call', params: { name: 'act', arguments: {} } });
  await vi.waitUntil(() => proxy.received().length === 1);
  proxy.send({ method: 'notifications/cancelled', params: { requestId: 7 } });
  await proxy.request('tools/list');

  proxy.send({ id: 7, method: 'ping' });
  proxy.emit({ id: 7, result: said('never admitted') });
  const answer = await vi.waitUntil(() => proxy.toClient.find(({ id }) => id === 7));
  expect(answer.error.message).toContain('cancelled request');
});

test.each(['Tools/Call', 'tools/call '])('the method %j never reaches the server', async (method) => {
  const proxy = scripted(await startGate(ANY));
  expect(() => proxy.send({ id: 1, method, params: { name: 'act' } })).toThrow('spelled `tools/call`');
  expect(proxy.toServer).toEqual([]);
});
