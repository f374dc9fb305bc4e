import { once } from 'node:events';
import { request } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { loadUntil, trailAfter } from './load.js';
import { AGENT_TOKEN, gateFolder, serveGate, storedTrails } from './served-gate.js';

test('after SIGTERM under load, the store holds exactly the steps that clients were told of', async () => {
  const folder = gateFolder();
  const gate = await serveGate(folder);
  const diaries = await loadUntil(gate, 'SIGTERM', 200);
  expect((await gate.ended).code).toBe(0);

  await serveGate(folder);
  const told = diaries.filter(({ answers }) => answers.length > 0);
  expect(await storedTrails(folder)).toEqual(
    Object.fromEntries(told.map(({ id, script, answers }) => [id, trailAfter(script, answers.length)])),
  );
});

test('a consume whose body is still on its way at SIGTERM gets its permit', async () => {
  const folder = gateFolder();
  const gate = await serveGate(folder);
  const { consume, binding_hash } = await gate.ask('slow', 'read');
  const slow = request(gate.url + consume, {
    method: 'POST',
    headers: {
      authorization: `Bearer ${AGENT_TOKEN}`,
      'content-type': 'application/json',
      expect: '100-continue',
    },
  });
  await once(slow, 'continue');

  const ended = gate.kill('SIGTERM');
  await expect.poll(gate.output).toContain('draining');
  slow.end(JSON.stringify({ binding_hash }));

  const [response] = await once(slow, 'response');
  expect(await json(response)).toMatchObject({ permit: 'execute' });
  expect((await ended).code).toBe(0);
  expect(await storedTrails(folder)).toEqual({ slow: ['policy_approve', 'consume'] });
});

test('an ask that waits for a human at SIGTERM gets an answer, and is interrupted', async () => {
  const folder = gateFolder();
  const gate = await serveGate(folder);
  const held = gate.ask('held', 'send', { mode: 'sync' });
  await expect.poll(gate.pending).toHaveLength(1);

  const ended = gate.kill('SIGTERM');

  expect((await held).decision).toBeOneOf(['pending', 'deny']);
  expect((await ended).code).toBe(0);
  await serveGate(folder);
  expect(await storedTrails(folder)).toEqual({ held: ['prompt', 'interrupted'] });
});
