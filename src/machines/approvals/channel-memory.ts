import type { Table } from '../../store/store.js';
import type { Supervisor } from '../supervisor.js';

/** The chat message that shows an open action. It holds no argument value. */
export interface PromptMessage {
  actionId: string;
  tool: string;
  agent: string;
  chatId: number;
  messageId: number;
  /** The revision that it shows with buttons, or that it says the action was approved. */
  shows: number | 'approved';
  /** The message to which a reply is a note. */
  questionId?: number;
}

export interface ChannelMemory {
  messages: PromptMessage[];
  /** The new ids of groups that became supergroups, by their old ids. */
  movedChats: Record<string, number>;
  /** The last local day whose digest is done. */
  digestDay?: string;
}

type Fact =
  | { message: PromptMessage }
  | { closedActionId: string }
  | { chatId: number; movedTo: number }
  | { digestDay: string };

const MESSAGES: Table<PromptMessage> = { name: 'channel-messages' };
const MOVED_CHATS: Table<number> = { name: 'channel-moves' };
const DIGEST: Table<string> = { name: 'channel-digest' };
const CLAIMS: Table<true> = { name: 'channel-claims' };
/** Telegram delivers an update again for at most a day. */
const CLAIM_MS = 25 * 60 * 60_000;

export function recall({ store }: Supervisor): Promise<ChannelMemory> {
  return store.read((view) => ({
    messages: view.list(MESSAGES).map(([, message]) => message),
    movedChats: Object.fromEntries(view.list(MOVED_CHATS)),
    digestDay: view.get(DIGEST, 'day'),
  }));
}

export function remember(supervisor: Supervisor, fact: Fact): Promise<void> {
  return supervisor.write(({ transaction }) => {
    if ('message' in fact) transaction.put(MESSAGES, fact.message.actionId, fact.message);
    else if ('closedActionId' in fact) transaction.delete(MESSAGES, fact.closedActionId);
    else if ('movedTo' in fact) transaction.put(MOVED_CHATS, String(fact.chatId), fact.movedTo);
    else transaction.put(DIGEST, 'day', fact.digestDay);
  });
}

/** Whether this chat message is new. One that is delivered again after a restart must not run twice. */
export function claimMessage(supervisor: Supervisor, { key }: { key: string }): Promise<boolean> {
  return supervisor.write(({ transaction }) => {
    if (transaction.get(CLAIMS, key)) return false;
    transaction.put(CLAIMS, key, true, transaction.nowMs + CLAIM_MS);
    return true;
  });
}
