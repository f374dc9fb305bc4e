import TelegramServer from 'telegram-test-api';
import { expect, onTestFinished, test } from 'vitest';
import { BOT_TOKEN, CHAT_ID, OPERATOR_ID } from '../harness/telegram.js';
import { startGateWithBot } from './chat-gate.js';

test('a call is approved through telegram-test-api, a Bot API server that others wrote', async () => {
  const server = new TelegramServer({ host: '127.0.0.1' });
  // Its constructor turns port 0 into a fixed one.
  server.config.port = 0;
  await server.start();
  onTestFinished(() => server.stop());
  server.config.apiURL = `http://127.0.0.1:${server.server.address().port}`;
  const operator = server.getClient(BOT_TOKEN, { userId: OPERATOR_ID, chatId: CHAT_ID, type: 'supergroup' });
  const { gate } = await startGateWithBot(server.config.apiURL);
  const sent = server.storage.botMessages;

  const waiting = gate.ask({ tool: 'send', args: { to: 'anna' } });
  await expect.poll(() => sent[0]?.message.text).toContain('anna');
  const [{ message, messageId }] = sent;
  const approve = message.reply_markup.inline_keyboard.flat().find(({ text }) => text === 'Approve');
  await operator.sendCallback(
    operator.makeCallbackQuery(approve.callback_data, { message: { message_id: messageId } }),
  );

  expect((await gate.consume(await waiting)).permit).toBe('execute');
  await expect.poll(() => server.storage.botMessages[0].message.text).toContain('Approved');
});
