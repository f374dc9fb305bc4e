import { vi } from 'vitest';
import { type Chats, chatOf, type Message, methodsOver, onWire } from './telegram-methods.js';
import { type Fault, listenAsBotApi } from './telegram-server.js';
import { ApiError } from './telegram-text.js';
import { updateQueue } from './telegram-updates.js';

export const BOT_TOKEN = '7000001:token-of-a-bot-that-exists-only-in-tests';
export const CHAT_ID = -1001;
export const OPERATOR_ID = 111111;

type Pattern = string | RegExp;

interface Sender {
  /** Default `OPERATOR_ID`. */
  from?: number;
  /** Default `CHAT_ID`. */
  chatId?: number;
  /** Further fields of the message, such as `sender_chat`. */
  fields?: object;
}

const matches = (text: string, pattern: Pattern) =>
  typeof pattern === 'string' ? text.includes(pattern) : pattern.test(text);
const userOf = (id: number) => ({ id, is_bot: false, first_name: 'Operator' });

/**
 * A Bot API server on loopback that refuses what Telegram documents that it refuses, and the people in
 * its chats. Give `url` to `telegram.api_root`.
 */
export async function startFakeTelegram() {
  const chats: Chats = {
    known: new Set([CHAT_ID, OPERATOR_ID]),
    migrated: new Map(),
    messages: [],
    lastMessageId: 0,
    taps: new Map(),
    commands: [],
    webhookUrl: '',
  };
  const updates = updateQueue();
  const methods = methodsOver(chats);
  const faults = new Set<{ fault: Fault; method?: string; times: number }>();
  let throttledUntilMs = 0;

  const server = await listenAsBotApi(async ({ method, payload, atMs }, token, hungUp) => {
    for (const planned of faults) {
      if ((planned.method ?? method) === method && planned.times-- > 0) throw planned.fault;
    }
    if (token !== BOT_TOKEN) throw new ApiError(401, 'Unauthorized');
    if (payload.chat_id !== undefined && atMs < throttledUntilMs) {
      const retry_after = Math.ceil((throttledUntilMs - atMs) / 1000);
      throw new ApiError(429, `Too Many Requests: retry after ${retry_after}`, { retry_after });
    }
    if (method === 'getUpdates') {
      if (!chats.webhookUrl) return updates.poll(payload, hungUp);
      throw new ApiError(409, "Conflict: can't use getUpdates method while webhook is active");
    }
    if (!Object.hasOwn(methods, method)) throw new ApiError(404, 'Not Found');
    return methods[method](payload);
  });

  async function until<Found>(find: () => Found, what: string) {
    try {
      return await vi.waitUntil(find, { timeout: 30_000, interval: 5 });
    } catch {
      const refusals = server.calls.filter((call) => call.refused).map((call) => call.description);
      const chat = chats.messages.map(({ text, buttons }) => `${text}\n[${buttons.join('] [')}]`);
      throw new Error([`never saw ${what}`, ...chat, `refused: ${[...new Set(refusals)]}`].join('\n---\n'));
    }
  }

  /** The newest message that matches, as soon as there is one. */
  const message = (pattern: Pattern = '') =>
    until(() => chats.messages.findLast(({ text }) => matches(text, pattern)), `a message with ${pattern}`);

  const withButton = (label: Pattern) =>
    until(
      () => chats.messages.findLast(({ buttons }) => buttons.some((text) => matches(text, label))),
      `a button ${label}`,
    );

  /** Types into a chat. `handled` waits until the bot has confirmed the update. */
  function say(text: string, { from = OPERATOR_ID, chatId = CHAT_ID, fields }: Sender = {}) {
    chats.known.add(chatId);
    const command = /^\/\w+(@\w+)?/.exec(text)?.[0];
    const id = updates.push('message', {
      message_id: ++chats.lastMessageId,
      from: userOf(from),
      chat: chatOf(chatId),
      date: Math.floor(Date.now() / 1000),
      text,
      ...(command && { entities: [{ type: 'bot_command', offset: 0, length: command.length }] }),
      ...fields,
    });
    return { handled: () => until(() => updates.isConfirmed(id), `the bot confirm "${text}"`) };
  }

  /** Presses a button of `on`, which may be a copy from before an edit. `answer` waits for the toast. */
  function press(label: Pattern, on: Message, from = OPERATOR_ID) {
    const buttons = on.keyboard.flat();
    const button =
      buttons.find(({ text }) => text === label) ?? buttons.find(({ text }) => matches(text, label));
    if (!button) throw new Error(`no button ${label} among [${on.buttons}]`);
    const id = `query-${chats.taps.size}`;
    const tap: { answer?: string } = {};
    chats.taps.set(id, tap);
    const query = { id, from: userOf(from), chat_instance: '1', message: onWire(on) };
    updates.push('callback_query', { ...query, data: button.callback_data });
    return {
      answer: () => until(() => tap.answer !== undefined, `an answer to ${label}`).then(() => tap.answer),
    };
  }

  return {
    url: server.url,
    /** Every request so far. */
    calls: server.calls,
    /** The bot's messages, oldest first. */
    messages: chats.messages,
    /** What the bot put in its command menu. */
    commands: () => chats.commands,
    until,
    message,
    withButton,
    polled: () => until(updates.isPolled, 'a long poll'),
    say,
    press,
    reply: (to: Message, text: string, sender?: Sender) =>
      say(text, {
        chatId: to.chatId,
        ...sender,
        fields: { reply_to_message: onWire(to), ...sender?.fields },
      }),
    /** Says `text`, and gives the text of the bot's next message. */
    async command(text: string, sender?: Sender) {
      const before = chats.lastMessageId;
      say(text, sender);
      return (await until(() => chats.messages.find(({ id }) => id > before), `a reply to ${text}`)).text;
    },
    /** Taps the newest button with this label, once there is one, and gives the bot's toast. */
    tap: async (label: Pattern, { on, from }: { on?: Message; from?: number } = {}) =>
      press(label, on ?? (await withButton(label)), from).answer(),
    /** Fails calls, of one method or all, `times` times or until the returned function is called. */
    fail(
      fault: Fault,
      { method, times = Number.POSITIVE_INFINITY }: { method?: string; times?: number } = {},
    ) {
      const planned = { fault, method, times };
      faults.add(planned);
      if (!method) server.dropConnections();
      return () => void faults.delete(planned);
    },
    /** Answers 429 with `retry_after` to every call on a chat for this long. */
    throttle(seconds: number) {
      throttledUntilMs = performance.now() + seconds * 1000;
    },
    /** Ends the waiting poll with 409, as a second process with the same token does. */
    conflict: updates.conflict,
    setWebhook(url: string) {
      chats.webhookUrl = url;
    },
    /** The group becomes a supergroup with a new id. */
    migrate(toChatId: number) {
      chats.migrated.set(CHAT_ID, toChatId);
      chats.known.add(toChatId);
    },
  };
}

export type FakeTelegram = Awaited<ReturnType<typeof startFakeTelegram>>;
