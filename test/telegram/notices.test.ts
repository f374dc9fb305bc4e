import { expect, test } from 'vitest';
import { MINUTE_MS, startChatGate } from './chat-gate.js';

const RESULT_HASH = `sha256:${'4f'.repeat(32)}`;

/** Notices keep their order, so once one more has come, every earlier one has. */
async function noticesSoFar({ chat, ask }) {
  await ask('last');
  await chat.message('DENIED last');
  return chat.messages.map(({ text }) => text).filter((text) => /^\[tool-gate\] (?!DENIED last)/.test(text));
}

test('a denial that the gate made is told with its reason and hash', async () => {
  const { chat, ask } = await startChatGate();
  const { args_hash } = await ask('erase', { disk: 1 });
  expect((await chat.message('DENIED')).text.split('\n')).toEqual([
    '[tool-gate] DENIED erase (agent: inbox)',
    'reason: tool "erase" is not in tool_gate.tools — the gate denies by default',
    `args sha256: ${args_hash}`,
  ]);
});

test('one notice is sent per agent, tool and reason inside the window', async () => {
  const started = await startChatGate({ toolGate: 'notify_window: 5m' });
  const { gate, ask } = started;
  for (const channel of ['#a', '#a', '#b']) await ask('post', { channel });
  await ask('post', { channel: '#a' }, { agent: 'other' });
  await gate.advance(5 * MINUTE_MS - 1);
  await ask('post', { channel: '#c' });
  await gate.advance(1);
  await ask('post', { channel: '#d' });
  const agents = (await noticesSoFar(started)).map((text) => /agent: (\w+)/.exec(text)[1]);
  expect(agents).toEqual(['inbox', 'other', 'inbox']);
});

test("a human's Skip and a freeze are not told, but the repeat guard is", async () => {
  const started = await startChatGate();
  const { chat, ask } = started;
  await ask('send');
  await chat.tap('Skip');
  await chat.command('/freeze');
  await ask('read');
  await chat.command('/unfreeze');
  expect((await ask('send')).decided_by).toBe('repeat-guard');
  expect(await noticesSoFar(started)).toEqual([expect.stringContaining('DENIED send')]);
});

test('notify_denials: false silences denials and nothing else', async () => {
  const { chat, gate, ask } = await startChatGate({
    toolGate: 'notify_denials: false\nnotify_outcomes: all',
  });
  await ask('erase');
  await gate.complete(await gate.consume(await ask('read')));
  await chat.message('read SUCCEEDED');
  expect(chat.messages).toHaveLength(1);
});

const SUCCEEDED = `[tool-gate] read SUCCEEDED (agent: inbox)\naction: call-1\nresult sha256: ${RESULT_HASH}`;
const FAILED = `[tool-gate] read FAILED (agent: inbox)\naction: call-2\nresult sha256: ${RESULT_HASH}`;

test.each([
  ['', []],
  ['notify_outcomes: failed', [FAILED]],
  ['notify_outcomes: all', [SUCCEEDED, FAILED]],
])('outcomes are told once each, as far as "%s" asks', async (toolGate, told) => {
  const started = await startChatGate({ toolGate });
  const { gate, ask } = started;
  for (const status of ['succeeded', 'failed']) {
    const call = await gate.consume(await ask('read'));
    const report = () => gate.complete(call, { status, result_hash: RESULT_HASH });
    expect([await report(), await report()]).toMatchObject([{ status: 200 }, { status: 200 }]);
  }
  expect(await noticesSoFar(started)).toEqual(told);
});

test('a prompt goes ahead of a flood of notices, which leaves room in the rate limit', async () => {
  const { chat, gate, ask } = await startChatGate();
  const recover = chat.fail('reset', { method: 'sendMessage' });
  await Promise.all(Array.from({ length: 50 }, (_, index) => ask(`unlisted_${index}`)));
  await ask('send');
  recover();
  const prompt = await chat.withButton('Approve');
  // One notice may have been on its way already.
  expect(chat.messages.indexOf(prompt)).toBeLessThan(2);
  await gate.advance(MINUTE_MS);
  await noticesSoFar({ chat, ask });
  expect(chat.messages.length).toBeLessThan(20);
});

test('the digest comes once a day at the local time, also across a restart, and lists the freeze', async () => {
  const started = await startChatGate({ telegram: { digest: { at: '16:30', timezone: 'Europe/Berlin' } } });
  const { chat, gate, ask, restart } = started;
  await ask('pay', { amount: 120 });
  await chat.command('/freeze audit');
  await gate.advance(30 * MINUTE_MS);
  const { text } = await chat.message('digest, 2026-09-17');
  expect(text).toMatch(/FROZEN.*audit.*120 of 1000.*pay: 1 allowed/s);
  await restart();
  await chat.command('/status');
  await gate.advance(24 * 60 * MINUTE_MS);
  await chat.message('digest, 2026-09-18');
  expect(chat.messages.filter((message) => message.text.includes('digest'))).toHaveLength(2);
});
