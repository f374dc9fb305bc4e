import { Telegram } from 'telegraf';
import { expect, test } from 'vitest';
import { BOT_TOKEN, CHAT_ID, startFakeTelegram } from '../harness/telegram.js';

async function connect() {
  const fake = await startFakeTelegram();
  return { fake, api: new Telegram(BOT_TOKEN, { apiRoot: fake.url, agent: undefined }) };
}

const html = { parse_mode: 'HTML' } as const;
const button = (callback_data) => ({ reply_markup: { inline_keyboard: [[{ text: 'Go', callback_data }]] } });

test.each([
  ['a'.repeat(4097), {}, 'too long'],
  [' ', {}, 'is empty'],
  ['<y>', html, 'Unsupported start tag'],
  ['<b>open', html, "Can't find end tag"],
  ['a & b', html, 'must be escaped'],
  ['\ud83d', {}, 'UTF-8'],
  ['text', button('é'.repeat(33)), 'BUTTON_DATA_INVALID'],
])('the fake refuses a message that Telegram would (%#)', async (text, extra, why) => {
  const { api } = await connect();
  await expect(api.sendMessage(CHAT_ID, text, extra)).rejects.toThrow(why);
});

test('the fake counts characters after parsing, and refuses empty or misplaced edits', async () => {
  const { api } = await connect();
  const text = `<b>${'&amp;'.repeat(4096)}</b>`;
  const { message_id } = await api.sendMessage(CHAT_ID, text, html);
  await expect(api.editMessageText(CHAT_ID, message_id, undefined, text, html)).rejects.toThrow(
    'not modified',
  );
  await expect(api.editMessageText(CHAT_ID, 99, undefined, 'new')).rejects.toThrow('not found');
});

test('the fake takes one short answer to a tap', async () => {
  const { api, fake } = await connect();
  await api.sendMessage(CHAT_ID, 'text', button('go'));
  const toast = fake.tap('Go');
  const [{ callback_query }] = await api.getUpdates(50, 100, 0, []);
  await expect(api.answerCbQuery(callback_query.id, 'a'.repeat(201))).rejects.toThrow('TOO_LONG');
  await api.answerCbQuery(callback_query.id, 'Gone');
  expect(await toast).toBe('Gone');
  await expect(api.answerCbQuery(callback_query.id)).rejects.toThrow('too old');
});

test('the fake repeats an update until it is confirmed, and ends the older of two polls', async () => {
  const { api, fake } = await connect();
  fake.say('/help');
  const [update] = await api.getUpdates(0, 100, 0, []);
  expect(await api.getUpdates(0, 100, 0, [])).toEqual([update]);
  const older = api.getUpdates(50, 100, update.update_id + 1, []).catch((error) => error.code);
  await fake.polled();
  expect(await api.getUpdates(0, 100, 0, [])).toEqual([]);
  expect(await older).toBe(409);
});

test('the fake keeps the text of a document', async () => {
  const { api, fake } = await connect();
  await api.sendDocument(CHAT_ID, { source: Buffer.from('é & b'), filename: 'a.txt' }, button('go'));
  expect(fake.messages).toMatchObject([{ document: { name: 'a.txt', text: 'é & b' }, buttons: ['Go'] }]);
});
