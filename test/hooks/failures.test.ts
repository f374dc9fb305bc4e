import { rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { expect, test } from 'vitest';
import { start } from '../harness/cli.js';
import { AGENT_TOKEN, startGate } from '../harness/gate.js';
import { onLoopback } from '../harness/loopback.js';
import { installed, shell, tempHome } from './installed.js';

const POLICY = { tools: '- {name: Read}\n- {name: Deploy, risk: high}' };

test('when nobody answers, the hook denies and leaves nothing to approve', async () => {
  const gate = await startGate(POLICY);
  const host = await installed('claude-code', gate.url, { timeout: '3s' });
  expect(host.refusalIn(await host.call('Deploy'))).toMatch(/no answer came within 3s/);
  expect(await gate.pending()).toEqual([]);
  expect(JSON.stringify(await gate.receipts())).toContain('revoked');
});

test('a hook waits through a restart for the approval, but never past its own time-out', async () => {
  const setup = { ...POLICY, config: 'state: {keep_arguments: 1d}' };
  const gate = await startGate(setup, { startAtMs: Date.now() });
  const patient = await installed('claude-code', gate.url);
  const hasty = await installed('claude-code', gate.url, { timeout: '4s' });
  const approved = patient.call('Deploy', { to: 'staging' }, 'call-1');
  const approval = await gate.prompted();
  const abandoned = hasty.call('Deploy', { to: 'production' }, 'call-2');
  await expect.poll(() => gate.pending(), { timeout: 4000 }).toHaveLength(2);
  await gate.stop();
  expect(hasty.refusalIn(await abandoned)).toMatch(/no answer came within 4s/);
  await gate.restart();
  await gate.approve(approval);
  expect(await approved).toMatchObject({ hookSpecificOutput: { permissionDecision: 'allow' } });
  expect(await gate.poll(approval)).toMatchObject({ state: 'consumed' });
});

test('a hook that the host stops revokes its ask', async () => {
  const gate = await startGate(POLICY);
  const hook = start(['gate', 'hook', '--format', 'gemini'], {
    env: { ...tempHome(), SALLYPORT_URL: gate.url, SALLYPORT_TOKEN: AGENT_TOKEN },
    input: '{"hook_event_name":"BeforeTool","session_id":"s","tool_name":"Deploy","tool_input":{}}',
  });
  const approval = await gate.prompted();
  expect(JSON.parse((await hook.kill()).stdout)).toMatchObject({ decision: 'deny' });
  expect(await gate.poll(approval)).toMatchObject({ state: 'denied', rule: 'revoked' });
});

test.each([
  ['hangs', () => {}],
  ['is some other server', (_, response) => response.end('<html>')],
  ['allows, but gives no permit', (_, response) => response.end('{"decision":"allow","reason":"ok"}')],
])('a gate that %s blocks the call', async (_, listener) => {
  const { url } = await onLoopback(createServer(listener));
  const host = await installed('codex', url, { timeout: '1s' });
  expect(host.refusalIn(await host.call('Read'))).toMatch(/^Sallyport/);
});

test('an event that cannot be read exits 2 and says why', async () => {
  const host = await installed('claude-code', (await startGate(POLICY)).url);
  const inputs = [
    ['', /JSON/],
    ['[]', /must be a JSON object/],
    [Buffer.from([0xff, 0xfe]), /utf-8/],
    ['{"hook_event_name":"constructor"}', /unknown event/],
    ['{"hook_event_name":"PreToolUse","session_id":"s","tool_name":"Read"}', /needs `tool_input`/],
    ['['.repeat(129) + ']'.repeat(129), /more than 128 levels/],
    [Buffer.alloc(33 * 1024 * 1024, ' '), /past the limit/],
  ] as const;
  for (const [input, cause] of inputs) {
    expect(await host.raw(input)).toEqual({ code: 2, stdout: '', stderr: expect.stringMatching(cause) });
  }
});

test.each([1, 2, 3])('an event after %i byte order marks gets the clean answer', async (count) => {
  const host = await installed('cursor', (await startGate(POLICY)).url);
  const event = { hook_event_name: 'preToolUse', conversation_id: 's', tool_name: 'Read', tool_input: {} };
  const answer = await host.raw(`${'\uFEFF'.repeat(count)}${JSON.stringify(event)}\r\n`);
  expect(answer).toEqual({ code: 0, stdout: '{"permission":"allow"}\n', stderr: '' });
});

test('standard input that never ends blocks', async () => {
  const host = await installed('cursor', (await startGate(POLICY)).url, { timeout: '200ms' });
  expect(await host.raw(undefined)).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/no answer came/),
  });
});

test('a lost token file blocks, and so does a lost installation', async () => {
  const host = await installed('codex', (await startGate(POLICY)).url);
  rmSync(host.home.XDG_CONFIG_HOME, { recursive: true });
  expect(host.refusalIn(await host.call('Read'))).toMatch(/ENOENT.*\.token/);
  const lost = await shell(host.command.replace('hook.cjs', 'gone.js'), '', host.home);
  expect(lost).toMatchObject({ code: 2, stderr: expect.stringContaining('gone.js') });
});
