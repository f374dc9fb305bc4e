import { ApiError, badRequest, shownText } from './telegram-text.js';

export const BOT = { id: 7_000_001, is_bot: true, first_name: 'Gate', username: 'gate_bot' };

interface Button {
  text: string;
  callback_data?: string;
}

/** The parameters that the fake reads. */
export interface Payload {
  chat_id?: number | string;
  message_id?: number;
  text?: string;
  caption?: string;
  document?: { name: string; text: string };
  parse_mode?: string;
  reply_markup?: { inline_keyboard?: Button[][]; force_reply?: boolean };
  reply_parameters?: { message_id: number; allow_sending_without_reply?: boolean };
  link_preview_options?: { is_disabled?: boolean };
  callback_query_id?: string;
  commands?: { command: string; description: string }[];
  offset?: number;
  limit?: number;
  timeout?: number;
  allowed_updates?: string[];
}

/** A message of the bot's, as the chat shows it now. Edits change it in place. */
export interface Message {
  id: number;
  chatId: number;
  text: string;
  /** The labels of its buttons. */
  buttons: string[];
  keyboard: Button[][];
  forcesReply: boolean;
  showsPreview: boolean;
  replyTo?: number;
  document?: Payload['document'];
}

export interface Chats {
  known: Set<number>;
  /** From a group's old id to its new one. */
  migrated: Map<number, number>;
  messages: Message[];
  lastMessageId: number;
  /** By query id. A tap has no answer until the bot gives one. */
  taps: Map<string, { answer?: string }>;
  commands: string[];
  webhookUrl: string;
}

export const chatOf = (id: number) =>
  id > 0 ? { id, type: 'private', first_name: 'Operator' } : { id, type: 'supergroup', title: 'Operators' };

export const onWire = ({ id, chatId, text, keyboard }: Message) => ({
  message_id: id,
  from: BOT,
  chat: chatOf(chatId),
  date: Math.floor(Date.now() / 1000),
  text,
  ...(keyboard.length > 0 && { reply_markup: { inline_keyboard: keyboard } }),
});

function buttonsOf({ reply_markup }: Payload) {
  const keyboard = reply_markup?.inline_keyboard ?? [];
  for (const { text, callback_data = '' } of keyboard.flat()) {
    const bytes = Buffer.byteLength(callback_data);
    if (!text || bytes < 1 || bytes > 64) badRequest('BUTTON_DATA_INVALID');
  }
  return { keyboard, buttons: keyboard.flat().map(({ text }) => text) };
}

function textOf(payload: Payload) {
  const text = shownText(payload.text ?? '', payload.parse_mode);
  if (text === '') badRequest('message text is empty');
  if (text.length > 4096) badRequest('message is too long');
  return { text, showsPreview: !payload.link_preview_options?.is_disabled };
}

/** Every method but `getUpdates`, by name. */
export function methodsOver(chats: Chats): Record<string, (payload: Payload) => unknown> {
  function chatIdOf(payload: Payload) {
    const id = Number(payload.chat_id);
    const migrate_to_chat_id = chats.migrated.get(id);
    if (migrate_to_chat_id)
      badRequest('group chat was upgraded to a supergroup chat', { migrate_to_chat_id });
    return chats.known.has(id) ? id : badRequest('chat not found');
  }

  function post(payload: Payload, content: Pick<Message, 'text' | 'showsPreview' | 'document'>) {
    const message = {
      chatId: chatIdOf(payload),
      ...content,
      ...buttonsOf(payload),
      forcesReply: payload.reply_markup?.force_reply === true,
      replyTo: payload.reply_parameters?.message_id,
      id: ++chats.lastMessageId,
    };
    chats.messages.push(message);
    return onWire(message);
  }

  function find(payload: Payload, verb: string) {
    const chatId = chatIdOf(payload);
    const message = chats.messages.find((each) => each.id === payload.message_id && each.chatId === chatId);
    return message ?? badRequest(`message to ${verb} not found`);
  }

  function edit(payload: Payload, content: Partial<Message>) {
    const message = find(payload, 'edit');
    if (message.forcesReply) badRequest("message can't be edited");
    if (message.document && content.text) badRequest('there is no text in the message to edit');
    const edited = { ...message, ...content, ...buttonsOf(payload) };
    if (JSON.stringify(edited) === JSON.stringify(message)) badRequest('message is not modified');
    return onWire(Object.assign(message, edited));
  }

  return {
    getMe: () => BOT,
    getChat: (payload) => chatOf(chatIdOf(payload)),
    getWebhookInfo: () => ({ url: chats.webhookUrl, has_custom_certificate: false, pending_update_count: 0 }),
    deleteWebhook() {
      chats.webhookUrl = '';
      return true;
    },
    setMyCommands({ commands = [] }) {
      for (const { command, description } of commands) {
        if (!/^[a-z0-9_]{1,32}$/.test(command)) badRequest('BOT_COMMAND_INVALID');
        if (!description || description.length > 256) badRequest('BOT_COMMAND_DESCRIPTION_INVALID');
      }
      chats.commands = commands.map(({ command }) => command);
      return true;
    },
    sendMessage: (payload) => post(payload, textOf(payload)),
    sendDocument(payload) {
      const { document, caption = '', parse_mode } = payload;
      const text = shownText(caption, parse_mode);
      if (!document?.text) badRequest('file must be non-empty');
      if (Buffer.byteLength(document.text) > 50 * 2 ** 20)
        throw new ApiError(413, 'Request Entity Too Large');
      if (text.length > 1024) badRequest('message caption is too long');
      return post(payload, { text, document, showsPreview: false });
    },
    editMessageText: (payload) => edit(payload, textOf(payload)),
    editMessageReplyMarkup: (payload) => edit(payload, {}),
    deleteMessage(payload) {
      chats.messages.splice(chats.messages.indexOf(find(payload, 'delete')), 1);
      return true;
    },
    answerCallbackQuery({ callback_query_id = '', text = '' }) {
      const tap = chats.taps.get(callback_query_id);
      if (!tap || tap.answer !== undefined)
        badRequest('query is too old and response timeout expired or query ID is invalid');
      if (text.length > 200) badRequest('MESSAGE_TOO_LONG');
      tap.answer = shownText(text);
      return true;
    },
  };
}
