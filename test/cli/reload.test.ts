import { expect, test } from 'vitest';
import { operatedGate } from './operated-gate.js';

test('SIGHUP swaps policy and tokens, and closes only the prompts whose rule changed', async () => {
  const gate = await operatedGate();
  const kept = await gate.ask({ tool: 'send', mode: 'async' });
  const outdated = await gate.ask({ tool: 'wipe', mode: 'async' });
  gate.edit('sallyport.yaml', 'name: wipe', 'name: other');
  gate.edit('.env', 'agent-one', 'agent-two');
  gate.child.kill('SIGHUP');

  await expect.poll(async () => (await gate.poll(kept)).status).toBe(401);
  expect((await gate.poll(outdated, { token: 'agent-two' })).decision).toBe('deny');
  expect((await gate.approve(kept)).decision).toBe('allow');
});

test('a bad file or a bad token changes nothing, and the reload says why', async () => {
  const gate = await operatedGate();
  gate.edit('sallyport.yaml', '{name: read}', '{name: write}');
  gate.edit('.env', 'agent-one', 'admin-token-number-one');
  expect(await gate.run('reload')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('approve itself'),
  });

  gate.edit('.env', 'admin-token-number-one', 'agent-two');
  gate.edit('sallyport.yaml', '{name: write}', '{name: write, colour: red}');
  gate.child.kill('SIGHUP');
  await expect.poll(gate.output).toMatch(/not reloaded.*sallyport\.yaml:6:\d+ unknown key `colour`/);
  expect((await gate.ask({ tool: 'read' })).decision).toBe('allow');
});

test('a key that needs a restart is named, and the rest takes effect', async () => {
  const gate = await operatedGate();
  gate.edit('sallyport.yaml', 'webhook: {', 'webhook: {max_body_bytes: 99, require_signature: true, ');
  expect((await gate.run('reload')).stdout).toBe(
    'config reloaded\nnot in force until a restart: webhook.max_body_bytes\n',
  );
  expect((await gate.ask({ tool: 'read' })).error).toContain('Signature is required');
});
