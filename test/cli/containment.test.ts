import { expect, test } from 'vitest';
import { BOT_TOKEN, CHAT_ID, OPERATOR_ID, startFakeTelegram } from '../harness/telegram.js';
import { CONFIG, operatedGate } from './operated-gate.js';

test('a second process contains an agent of a running gate, and releases it', async () => {
  const gate = await operatedGate();
  const said = async (...words) => (await gate.run('gate', ...words)).stdout;
  const ask = () => gate.ask({ tool: 'read', agent: 'inbox' });

  expect(await said('contain', 'agent', 'inbox', '--reason', 'odd\u001b[2J')).toBe('agent inbox contained\n');
  expect((await ask()).rule).toBe('containment');
  expect(await said('contained')).toMatch(/^agent inbox {2}by cli since \S+Z \(odd\\u001b\[2J\)\n$/);
  expect(await said('status')).toContain('Contained: 1');
  expect(await said('release', 'agent', 'inbox')).toBe('agent inbox released\n');
  expect((await ask()).decision).toBe('allow');
});

test("Telegram hears once of a guard's containment, and contains, lists and releases", async () => {
  const chat = await startFakeTelegram();
  const telegram = `{token_env: BOT, chat_id: ${CHAT_ID}, api_root: "${chat.url}", security: {allowed_users: [${OPERATOR_ID}]}}`;
  const guarded = CONFIG.replace(
    '  tools:',
    '  guards: [{kind: block_storm, threshold: 1, contain: run}]\n$&',
  );
  const gate = await operatedGate(`${guarded}telegram: ${telegram}\n`, `BOT=${BOT_TOKEN}\n`);
  const ask = (tool) => gate.ask({ tool, run_id: 'night shift', agent: 'inbox' });
  await chat.polled();

  for (const tool of ['unlisted', 'read', 'send']) await ask(tool);
  await gate.ask({ tool: 'last', run_id: 'other' });
  await chat.message('DENIED last');
  const told = (words) => chat.messages.filter(({ text }) => text.includes(words));
  expect(told('CONTAINED run night shift')).toHaveLength(1);
  expect(told('DENIED send')).toEqual([]);

  expect(await chat.command('/status')).toContain('Contained: 1');
  expect(await chat.command('/contained')).toContain('run night shift: by guard.block_storm');
  expect(await chat.command('/release run night shift')).toContain('in quotes');
  expect(await chat.command('/release run “night shift”')).toBe('Released run night shift.');
  expect((await ask('read')).decision).toBe('allow');
  expect(await chat.command('/contain Agent inbox <b>odd</b>')).toMatch(/telegram:111111 .*\(<b>odd<\/b>\)/);
  expect((await ask('read')).rule).toBe('containment');
});
