import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sallyport, tempFolder } from '../harness/cli.js';
import { BOT_TOKEN, CHAT_ID, OPERATOR_ID, startFakeTelegram } from '../harness/telegram.js';
import { CONFIG, operatedGate } from './operated-gate.js';

function configFor({ url }, users = [OPERATOR_ID]) {
  return `${CONFIG}telegram: {token_env: BOT, chat_id: ${CHAT_ID}, api_root: "${url}", security: {allowed_users: [${users}]}}`;
}

async function open() {
  const telegram = await startFakeTelegram();
  const gate = await operatedGate(configFor(telegram), `BOT=${BOT_TOKEN}`);
  await telegram.polled();
  return { telegram, gate };
}

test('a served gate is approved from Telegram, doctor finds its bot, and it stops cleanly', async () => {
  const { telegram, gate } = await open();
  const asking = gate.ask({ tool: 'send' });
  await telegram.tap('Approve');
  expect((await asking).decision).toBe('allow');
  expect((await gate.run('doctor', '--online')).stdout).toMatch(/^OK +telegram bot +the token belongs/m);
  expect((await gate.kill()).code).toBe(0);
});

test('/reload refuses a setup with no bot token, and takes a good one, even to another chat', async () => {
  const { telegram, gate } = await open();
  gate.edit('sallyport.yaml', '{name: read}', '{name: write}');
  gate.edit('.env', 'BOT=', 'OTHER=');
  expect(await telegram.command('/reload')).toContain('BOT is not set');
  expect((await gate.ask({ tool: 'read' })).decision).toBe('allow');

  gate.edit('.env', 'OTHER=', 'BOT=');
  expect(await telegram.command('/reload')).toContain('config reloaded');
  expect((await gate.ask({ tool: 'write' })).decision).toBe('allow');

  gate.edit('sallyport.yaml', String(CHAT_ID), String(OPERATOR_ID));
  await telegram.say('/reload').handled();
  expect((await gate.run('reload')).code).toBe(0);
  await gate.ask({ tool: 'send', mode: 'async' });
  expect((await telegram.withButton('Approve')).chatId).toBe(OPERATOR_ID);
});

test.each([
  ['no token', [OPERATOR_ID], '', 'BOT is not set'],
  ['no users', [], BOT_TOKEN, 'allowed_users'],
])('a telegram section with %s stops the start before a store is made', async (_, users, token, cause) => {
  const cwd = tempFolder({ 'sallyport.yaml': configFor(await startFakeTelegram(), users) });
  const env = {
    SALLYPORT_TOKEN: 'agent-one',
    SALLYPORT_OPERATOR_TOKEN: 'admin-token-number-one',
    BOT: token,
  };
  expect(await sallyport(['serve'], { cwd, env })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(cause),
  });
  expect(existsSync(join(cwd, 'data'))).toBe(false);
});
