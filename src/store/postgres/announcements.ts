/** A batch's messages are a row of its transaction. A notification only tells listeners to look sooner. */

import type { Listener } from '../store.js';
import { openSession, type Server, type Session, type Sql } from './connections.js';

const CHANNEL = 'sallyport';

/** For each chain, the number of the last announcement that was read. */
export type Bookmark = Record<number, number>;

interface News {
  messages: unknown[];
  bookmark: Bookmark;
  hasGap: boolean;
}

/** The caller holds the chain's lock, so its announcements are committed in the order of their numbers. */
export async function writeAnnouncement(
  sql: Sql,
  chain: number,
  sender: string,
  messages: string[],
): Promise<void> {
  await sql(
    `WITH next AS (UPDATE chains SET announced = announced + 1 WHERE chain = $1 RETURNING chain, announced)
     INSERT INTO announcements (chain, sequence, sender, messages) SELECT chain, announced, $2, $3 FROM next`,
    [chain, sender, `[${messages.join(',')}]`],
  );
}

/** Call this after the commit, because a transaction that notifies locks the whole server while it syncs. */
export function notify(sql: Sql, sender: string): void {
  // Listeners poll as well, so one that is lost only delays them.
  sql('SELECT pg_notify($1, $2)', [CHANNEL, sender]).catch(() => {});
}

export async function latestBookmark(sql: Sql): Promise<Bookmark> {
  const chains = await sql<{ chain: number; announced: number }>('SELECT chain, announced FROM chains', []);
  return Object.fromEntries(chains.map(({ chain, announced }) => [chain, announced]));
}

/** Reads what every store but `reader` has announced since the bookmark. */
async function newsSince(sql: Sql, since: Bookmark, reader: string): Promise<News> {
  const rows = await sql<{ chain: number; announced: number; id: number | null; messages: string | null }>(
    `SELECT chains.chain, announced, id, CASE WHEN sender <> $2 THEN messages END AS messages
     FROM chains LEFT JOIN LATERAL (
       SELECT id, sender, messages FROM announcements
       WHERE chain = chains.chain AND sequence > coalesce(($1::jsonb ->> chains.chain::text)::bigint, 0)
       ORDER BY sequence
     ) AS unread ON true ORDER BY id`,
    [since, reader],
  );
  const reached = { ...since };
  for (const { chain, id } of rows) reached[chain] = (reached[chain] ?? 0) + (id === null ? 0 : 1);
  return {
    messages: rows.flatMap(({ messages }) => JSON.parse(messages ?? '[]') as unknown[]),
    bookmark: Object.fromEntries(rows.map(({ chain, announced }) => [chain, announced])),
    hasGap: rows.some(({ chain, announced }) => reached[chain] !== announced),
  };
}

export async function eraseOldAnnouncements(sql: Sql): Promise<void> {
  await sql(
    `DELETE FROM announcements WHERE ctid = ANY (ARRAY
       (SELECT ctid FROM announcements WHERE sent_at < now() - interval '1 minute' FOR UPDATE SKIP LOCKED))`,
    [],
  );
}

export interface Inbox {
  listen(listener: Listener): void;
  close(): Promise<void>;
}

const POLL_MS = 1000;

/** Reads the announcements of others, on a connection of its own that is made for the first listener. */
export function openInbox(server: Server, reader: string, start: Bookmark): Inbox {
  const listeners: Listener[] = [];
  let bookmark = start;
  let session: Session | undefined;
  let reading: Promise<void> | undefined;
  let poll: NodeJS.Timeout | undefined;
  let isDue = false;
  let wasCutOff = false;
  let isClosed = false;

  function wake(): void {
    isDue = true;
    if (!isClosed) reading ??= readWhileDue();
  }

  async function readWhileDue(): Promise<void> {
    do {
      isDue = false;
      await readNews().catch(() => {
        wasCutOff = true;
        return session?.end();
      });
    } while (isDue && !isClosed);
    reading = undefined;
  }

  async function readNews(): Promise<void> {
    if (!session?.isOpen()) {
      wasCutOff ||= session !== undefined;
      session = await openSession(server);
      session.onNotification((sender) => sender === reader || wake());
      await session.sql(`LISTEN ${CHANNEL}`);
    }
    const news = await newsSince(session.sql, bookmark, reader);
    bookmark = news.bookmark;
    if (isClosed) return;
    for (const message of news.messages) for (const listener of listeners) listener.heard(message);
    if (news.hasGap || wasCutOff) for (const listener of listeners) listener.missed();
    wasCutOff = false;
  }

  return {
    listen(listener) {
      listeners.push(listener);
      poll ??= setInterval(wake, POLL_MS).unref();
      wake();
    },
    async close() {
      isClosed = true;
      clearInterval(poll);
      await session?.end();
      // The read may have opened a new session meanwhile.
      await reading;
      await session?.end();
    },
  };
}
