/** A batch's messages are a row of its transaction. A notification only tells listeners to look sooner. */
import type { Sql } from './driver.js';

export const CHANNEL = 'sallyport';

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

/** After the commit: a transaction that notifies holds a lock on the whole server while it syncs. */
export function notify(sql: Sql, sender: string): void {
  // Listeners poll as well, so one that is lost only delays them.
  sql('SELECT pg_notify($1, $2)', [CHANNEL, sender]).catch(() => {});
}

export async function latestBookmark(sql: Sql): Promise<Bookmark> {
  const chains = await sql<{ chain: number; announced: number }>('SELECT chain, announced FROM chains', []);
  return Object.fromEntries(chains.map(({ chain, announced }) => [chain, announced]));
}

/** What all but `reader` itself have announced since the bookmark. */
export async function newsSince(sql: Sql, since: Bookmark, reader: string): Promise<News> {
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
