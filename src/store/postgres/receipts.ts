import type { Receipt } from '../../wire/receipt.js';
import { mergeChains } from '../merge-chains.js';
import { type ChainHead, emptyChain, type Place } from '../receipt-chain.js';
import type { DatedReceipt, LinkQuery, ReceiptOrder } from '../store.js';
import type { Sql } from './driver.js';

const PAGE_ROWS = 500;
const WRITTEN = ['chain', 'sequence', 'atMs', 'body', 'hash', 'signature'] as const;

export async function listChains(sql: Sql): Promise<number[]> {
  // From the receipts too, so that deleting a row of `chains` hides none of them from an audit.
  const rows = await sql<{ chain: number }>(
    `WITH RECURSIVE used (chain) AS (
       SELECT min(chain) FROM receipts
       UNION ALL SELECT (SELECT min(chain) FROM receipts WHERE chain > used.chain) FROM used WHERE chain IS NOT NULL
     )
     SELECT chain FROM used WHERE chain IS NOT NULL UNION SELECT chain FROM chains ORDER BY chain`,
    [],
  );
  return rows.map(({ chain }) => chain);
}

export function listLinks(sql: Sql, { chain, first, after, limit }: LinkQuery): Promise<DatedReceipt[]> {
  const [onward, start] =
    first === 'oldest'
      ? ['> $2 ORDER BY sequence', 0]
      : ['< $2 ORDER BY sequence DESC', Number.MAX_SAFE_INTEGER];
  return sql(
    `SELECT chain, sequence, at_ms AS "atMs", body, hash, signature FROM receipts
     WHERE chain = $1 AND sequence ${onward} LIMIT $3`,
    [chain, after ?? start, limit],
  );
}

export async function headOf(sql: Sql, chain: number): Promise<ChainHead> {
  const [last] = await listLinks(sql, { chain, first: 'newest', limit: 1 });
  return last ?? emptyChain(chain);
}

export async function receiptAt(sql: Sql, { chain, sequence }: Place): Promise<Receipt | undefined> {
  const [receipt] = await sql<Receipt>(
    'SELECT chain, sequence, body, hash, signature FROM receipts WHERE chain = $1 AND sequence = $2',
    [chain, sequence],
  );
  return receipt;
}

export async function appendReceipts(sql: Sql, links: DatedReceipt[]): Promise<void> {
  if (links.length === 0) return;
  await sql(
    `INSERT INTO receipts (chain, sequence, at_ms, body, hash, signature)
     SELECT * FROM unnest($1::integer[], $2::bigint[], $3::bigint[], $4::text[], $5::text[], $6::text[])`,
    WRITTEN.map((column) => links.map((link) => link[column])),
  );
}

export async function deleteReceipts(sql: Sql, { chain, sequence }: Place): Promise<void> {
  await sql('DELETE FROM receipts WHERE chain = $1 AND sequence <= $2', [chain, sequence]);
}

/** The receipts that were committed when it started. */
export async function* streamReceipts(sql: Sql, first: ReceiptOrder): AsyncGenerator<Receipt> {
  const heads = await Promise.all((await listChains(sql)).map((chain) => headOf(sql, chain)));
  yield* mergeChains(
    heads.map((head) => linksThrough(sql, head, first)),
    first,
  );
}

async function* linksThrough(
  sql: Sql,
  head: ChainHead,
  first: ReceiptOrder,
): AsyncGenerator<DatedReceipt, undefined> {
  let after = first === 'oldest' ? 0 : head.sequence + 1;
  for (;;) {
    const page = await listLinks(sql, { chain: head.chain, first, after, limit: PAGE_ROWS });
    const links = page.filter(({ sequence }) => sequence <= head.sequence);
    yield* links;
    const last = links[PAGE_ROWS - 1];
    if (!last) return;
    after = last.sequence;
  }
}
