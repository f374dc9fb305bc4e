import { expect, test } from 'vitest';
import { CHAT_ID } from '../harness/telegram.js';
import { MINUTE_MS, startChatGate } from './chat-gate.js';

const KEEPING = { config: 'state: {keep_arguments: 7d}' };

test('with keep_arguments 0, a restart expires the prompt, and its button approves nothing', async () => {
  const { chat, gate, ask, restart } = await startChatGate({ config: 'state: {keep_arguments: 0}' });
  const call = await ask('send');
  const seen = { ...(await chat.withButton('Approve')) };
  await restart();
  expect(await chat.message('Expired')).toMatchObject({ id: seen.id, buttons: [] });
  expect(await chat.tap('Approve', { on: seen })).toContain('expired');
  expect((await gate.poll(call)).state).toBe('expired');
});

test('with keep_arguments, a tap made while the bot was down approves', async () => {
  const { chat, gate, ask, restart } = await startChatGate(KEEPING);
  const call = await ask('send', { to: 'anna' });
  const prompt = await chat.withButton('Approve');
  await restart(() => chat.press('Approve', prompt));
  expect(await chat.message(/Approved.*anna/s)).toBe(prompt);
  expect((await gate.consume(call)).permit).toBe('execute');
  expect(chat.messages).toHaveLength(1);
});

test('with keep_arguments, a note can be finished after a restart', async () => {
  const { chat, gate, ask, restart } = await startChatGate(KEEPING);
  const call = await ask('send');
  await chat.tap('Skip with a note');
  const question = await chat.message('Reply to this message');
  await restart();
  chat.reply(question, 'tomorrow');
  expect((await gate.poll(call, { wait: '30s' })).note).toBe('tomorrow');
});

test('with keep_arguments, a prompt that was never delivered is sent after a restart', async () => {
  const { chat, ask, restart } = await startChatGate(KEEPING);
  const recover = chat.fail('reset', { method: 'sendMessage' });
  await ask('send');
  await restart(recover);
  expect(await chat.tap('Approve')).toBe('Approved');
});

test('a prompt that ran out while the bot was down is closed', async () => {
  const { chat, gate, ask, restart } = await startChatGate(KEEPING);
  await ask('send');
  const prompt = await chat.withButton('Approve');
  await restart(() => gate.advance(240 * MINUTE_MS));
  expect(await chat.message('Expired')).toMatchObject({ id: prompt.id, buttons: [] });
});

test('the record that a released store holds of a message is taken up', async () => {
  const { chat, gate, ask, restart } = await startChatGate(KEEPING);
  const call = await ask('send');
  const prompt = await chat.withButton('Approve');
  const ids = { chatId: CHAT_ID, messageId: prompt.id, questionId: prompt.id };
  const value = { actionId: 'call-1', tool: 'send', agent: 'inbox', shows: 1, ...ids };
  await restart(() => gate.engine.call('remember', { table: 'channel-messages', key: 'call-1', value }));
  chat.reply(prompt, 'tomorrow');
  expect((await gate.poll(call, { wait: '30s' })).note).toBe('tomorrow');
  expect(chat.messages).toHaveLength(1);
});
