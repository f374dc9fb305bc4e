import { expect, test } from 'vitest';
import { BOT_TOKEN, startFakeTelegram } from '../harness/telegram.js';
import { ApiError } from '../harness/telegram-text.js';
import { startChatGate, startGateWithBot } from './chat-gate.js';

const CLOSED = new ApiError(400, 'Bad Request: TOPIC_CLOSED');
const FAULTS = [
  ['dropped connections', 'reset'],
  ['replies that are not JSON', 'html'],
  ['502', new ApiError(502, 'Bad Gateway')],
  ['401', new ApiError(401, 'Unauthorized')],
  ['403', new ApiError(403, 'Forbidden: bot was blocked by the user')],
  ...['TOPIC_CLOSED', 'CHAT_RESTRICTED', 'CHAT_WRITE_FORBIDDEN', 'chat not found', 'A_NEW_REASON'].map(
    (why) => [`400 ${why}`, new ApiError(400, `Bad Request: ${why}`)],
  ),
];

const refusals = (chat, method) => chat.calls.filter((call) => call.method === method && call.refused);

test.each(FAULTS)('a prompt outlasts %s, which are logged without the token', async (_, fault) => {
  const { chat, gate, ask } = await startChatGate();
  const recover = chat.fail(fault);
  await ask('send', { to: 'private-address' });
  await chat.until(() => refusals(chat, 'sendMessage').length > 1, 'a second try');
  expect((await ask('read')).decision).toBe('allow');
  recover();
  expect(await chat.tap('Approve')).toBe('Approved');
  expect(chat.messages).toHaveLength(1);
  const log = gate.logs.join('');
  expect(log).toContain('sendMessage failed');
  expect(log).not.toContain(BOT_TOKEN.split(':')[1]);
  expect(log).not.toContain('private-address');
});

test.each([
  ['after the prompt was refused too', 2],
  ['between the file and the prompt', 0],
])('a long call can be approved in a chat that reopens %s', async (_, times) => {
  const { chat, ask } = await startChatGate();
  chat.fail(CLOSED, { method: 'sendDocument', times: times + 1 });
  chat.fail(CLOSED, { method: 'sendMessage', times });
  await ask('send', { body: 'a'.repeat(5000) });
  expect(await chat.tap('Approve')).toBe('Approved');
  expect(chat.calls.filter(({ method, refused }) => method === 'sendDocument' && !refused)).toHaveLength(1);
});

test('a prompt that was decided while the chat was closed loses its buttons when it reopens', async () => {
  const { chat, gate, ask } = await startChatGate();
  const call = await ask('send');
  await chat.withButton('Approve');
  chat.fail(CLOSED, { method: 'editMessageText', times: 2 });
  await gate.deny(call);
  expect((await chat.message('Skipped')).buttons).toEqual([]);
});

test('a gate that starts while Telegram is down decides, and prompts when it is back', async () => {
  const chat = await startFakeTelegram();
  const recover = chat.fail('reset');
  const { ask } = await startGateWithBot(chat.url);
  expect((await ask('read')).decision).toBe('allow');
  await ask('send');
  await chat.until(() => refusals(chat, 'getMe').length > 0, 'a first try');
  recover();
  expect(await chat.tap('Approve')).toBe('Approved');
});

test('nothing is sent again until retry_after has passed', async () => {
  const { chat, ask } = await startChatGate();
  const tooMany = new ApiError(429, 'Too Many Requests: retry after 1', { retry_after: 1 });
  chat.fail(tooMany, { method: 'sendMessage', times: 1 });
  await ask('send');
  await chat.withButton('Approve');
  const [refused, sent] = chat.calls.filter(({ method }) => method === 'sendMessage');
  expect(sent.atMs - refused.atMs).toBeGreaterThan(990);
});

test('a tap counts while the chat is throttled, and the message catches up', async () => {
  const { chat, gate, ask } = await startChatGate();
  const call = await ask('send');
  await chat.withButton('Approve');
  chat.throttle(1);
  await chat.tap('Approve');
  expect((await gate.consume(call)).permit).toBe('execute');
  expect((await chat.message('Approved')).buttons).toEqual([]);
});

test('a call that ended during an outage is not offered afterwards', async () => {
  const { chat, gate, ask } = await startChatGate();
  const recover = chat.fail('reset', { method: 'sendMessage' });
  await gate.deny(await ask('send', { to: 'anna' }));
  await ask('send', { to: 'bert' });
  recover();
  await chat.message('bert');
  await chat.command('/status');
  expect(chat.messages.filter(({ buttons }) => buttons.length > 0)).toHaveLength(1);
});

test('one prompt that keeps failing does not silence the bot', async () => {
  const { chat, ask } = await startChatGate();
  chat.fail(new ApiError(500, 'Internal Server Error'), { method: 'sendDocument' });
  await ask('send', { body: 'a'.repeat(5000) });
  await chat.until(() => refusals(chat, 'sendDocument').length > 0, 'a first try');
  chat.say('/status');
  expect((await chat.message('Tool gate')).text).toContain('human: 1');
});

test('409 is explained in the log, and polling goes on', async () => {
  const { chat, gate, ask } = await startChatGate();
  chat.conflict();
  await ask('send');
  expect(await chat.tap('Approve')).toBe('Approved');
  expect(gate.logs.join('')).toMatch(/409.*another program polls this bot/);
});

test('a prompt that someone deleted holds nothing up', async () => {
  const { chat, gate, ask } = await startChatGate();
  const call = await ask('send');
  await chat.withButton('Approve');
  chat.messages.pop();
  await gate.deny(call);
  await chat.until(() => refusals(chat, 'editMessageText').length > 0, 'the edit');
  expect(await chat.command('/pending')).toBe('No gates open.');
  expect(refusals(chat, 'editMessageText')).toHaveLength(1);
});

test('the bot follows its group to a supergroup, with the open prompts, and remembers it', async () => {
  const { chat, ask, restart } = await startChatGate();
  const chatId = -1002;
  await ask('send', { to: 'anna' });
  await chat.withButton('Approve');
  chat.migrate(chatId);
  await ask('send', { to: 'bert' });
  for (const to of ['anna', 'bert']) {
    const on = await chat.until(
      () => chat.messages.find((each) => each.chatId === chatId && each.text.includes(to)),
      to,
    );
    expect(await chat.tap('Approve', { on })).toBe('Approved');
  }
  await restart();
  chat.say('/status', { chatId });
  expect((await chat.message('Tool gate')).chatId).toBe(chatId);
});
