import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { serve, tempFolder } from '../harness/cli.js';
import { AGENT_TOKEN } from '../harness/gate.js';
import { gateClient } from '../harness/gate-client.js';
import { BOT_TOKEN, OPERATOR_ID, startFakeTelegram } from '../harness/telegram.js';
import { COLLEAGUE_ID, telegramSection } from './chat-gate.js';

/** A real `serve`, whose only operators are in the chat, with one call waiting. */
async function servePrompt(sections = '') {
  const chat = await startFakeTelegram();
  const folder = tempFolder({
    'sallyport.yaml': `${telegramSection(chat.url)}\n${sections}\ntool_gate: {tools: [{name: send, risk: high}]}`,
    '.env': `SALLYPORT_TOKEN=${AGENT_TOKEN}\nBOT_TOKEN=${BOT_TOKEN}`,
  });
  let server = await serve(folder);
  const gate = gateClient(() => ({ url: server.url, agentToken: AGENT_TOKEN }));
  const call = await gate.ask({ tool: 'send', args: { to: 'anna' }, mode: 'async' });
  const prompt = { ...(await chat.withButton('Approve')) };
  // The bot answers only after it has stored which message is the prompt.
  await chat.command('/pending');
  const configPath = join(folder, 'sallyport.yaml');
  return {
    chat,
    gate,
    call,
    prompt,
    stop: () => server.kill(),
    async crash() {
      await server.kill('SIGKILL');
      server = await serve(folder);
    },
    edit: (from, to) => writeFileSync(configPath, readFileSync(configPath, 'utf8').replace(from, to)),
  };
}

test('a button still approves after kill -9', async () => {
  const { chat, gate, call, prompt, crash, stop } = await servePrompt();
  await crash();
  expect(await chat.tap('Approve', { on: prompt })).toBe('Approved');
  expect((await gate.consume(call)).permit).toBe('execute');
  expect((await chat.message('Approved')).id).toBe(prompt.id);
  const { code, stdout, stderr } = await stop();
  expect(code).toBe(0);
  expect(stdout + stderr).not.toContain(BOT_TOKEN);
});

test('with keep_arguments 0, the message says after kill -9 that the prompt expired', async () => {
  const { chat, gate, call, prompt, crash } = await servePrompt('state: {keep_arguments: 0}');
  await crash();
  expect(await chat.message('Expired')).toMatchObject({ id: prompt.id, buttons: [] });
  await chat.tap('Approve', { on: prompt });
  expect((await gate.consume(call)).status).toBe(409);
});

test('/reload explains a bad file, and a good one keeps the prompt of an unchanged rule', async () => {
  const { chat, edit } = await servePrompt();
  edit('risk', 'riks');
  expect(await chat.command('/reload')).toMatch(/old config stays.*riks/s);
  edit('riks', 'risk');
  edit('tools: [', 'tools: [{name: read},');
  expect(await chat.command('/reload')).toContain('config reloaded');
  expect(await chat.tap('Approve')).toBe('Approved');
});

test('/reload closes the prompt of a rule that changed, and takes a user away', async () => {
  const { chat, prompt, edit } = await servePrompt();
  edit(String(COLLEAGUE_ID), '333333');
  edit('risk: high', 'require_approval: true');
  chat.say('/reload');
  expect(await chat.message(/Expired|Denied/)).toMatchObject({ id: prompt.id, buttons: [] });
  await chat.message('config reloaded');
  expect(await chat.tap('Approve', { on: prompt, from: COLLEAGUE_ID })).toContain('not allowed');
});

test('/reload to another chat sends the open prompt there', async () => {
  const { chat, gate, call, prompt, edit } = await servePrompt();
  edit(String(prompt.chatId), String(OPERATOR_ID));
  await chat.say('/reload').handled();
  await expect.poll(() => chat.messages.filter(({ text }) => text.includes('anna'))).toHaveLength(2);
  const moved = chat.messages.findLast(({ text }) => text.includes('anna'));
  expect(moved.chatId).toBe(OPERATOR_ID);
  expect(await chat.tap('Approve', { on: moved })).toBe('Approved');
  expect((await gate.consume(call)).permit).toBe('execute');
});
