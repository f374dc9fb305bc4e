import type Database from 'better-sqlite3';
import type { Receipt } from '../../wire/receipt.js';
import { mergeChains } from '../merge-chains.js';
import { type ChainHead, emptyChain, type Place } from '../receipt-chain.js';
import type { DatedReceipt, LinkQuery, ReceiptOrder } from '../store.js';
import { CHAIN_OF } from '../writers.js';
import type { Attempt } from './draft.js';

interface ReceiptRow extends Receipt {
  position: number;
  atMs: number;
}

export interface Chain {
  head(): ChainHead;
  append(link: Receipt, atMs: number): void;
}

const CHAIN_SPAN = 2 ** 48;
const PAGE_ROWS = 500;

/** Chains run downwards, so that the server's is at the end of the table, where appending is cheapest. */
function positionOf(chain: number, sequence: number): number {
  return sequence - chain * CHAIN_SPAN;
}

export function prepareChain(database: Database.Database, chain: number): Chain {
  const last = database
    .prepare<[], [number, string]>(
      `SELECT sequence, hash FROM receipts
       WHERE position > ${positionOf(chain, 0)} AND position < ${positionOf(chain, CHAIN_SPAN)}
       ORDER BY position DESC LIMIT 1`,
    )
    .raw();
  const insert = database.prepare(
    'INSERT INTO receipts (position, chain, sequence, at_ms, body, hash, signature) VALUES (?, ?, ?, ?, ?, ?, ?)',
  );
  return {
    head() {
      const row = last.get();
      return row ? { chain, sequence: row[0], hash: row[1] } : emptyChain(chain);
    },
    append({ sequence, body, hash, signature }, atMs) {
      insert.run(positionOf(chain, sequence), chain, sequence, atMs, body, hash, signature);
    },
  };
}

export function prepareDeletion(writer: Database.Database): (through: Place) => void {
  const remove = writer.prepare('DELETE FROM receipts WHERE position > ? AND position <= ?');
  return ({ chain, sequence }) => remove.run(positionOf(chain, 0), positionOf(chain, sequence));
}

export function prepareLookup(reader: Database.Database): (place: Place) => Receipt | undefined {
  const one = reader.prepare<[number], Receipt>(
    'SELECT chain, sequence, body, hash, signature FROM receipts WHERE position = ?',
  );
  return ({ chain, sequence }) => one.get(positionOf(chain, sequence));
}

export function prepareLinks(reader: Database.Database): (query: LinkQuery) => DatedReceipt[] {
  const between = (order: 'ASC' | 'DESC'): Database.Statement<number[], DatedReceipt> =>
    reader.prepare(
      `SELECT chain, sequence, at_ms AS atMs, body, hash, signature FROM receipts
       WHERE position > ? AND position < ? ORDER BY position ${order} LIMIT ?`,
    );
  const pages = { oldest: between('ASC'), newest: between('DESC') };
  return ({ chain, first, after, limit }) => {
    const [above, below] = first === 'oldest' ? [after ?? 0, CHAIN_SPAN] : [0, after ?? CHAIN_SPAN];
    return pages[first].all(positionOf(chain, above), positionOf(chain, below), limit);
  };
}

/** The receipts that are committed when it starts. */
export function streamReceipts(
  reader: Database.Database,
  attempt: Attempt,
  first: ReceiptOrder,
): AsyncIterable<Receipt> {
  return mergeChains(
    Object.values(CHAIN_OF).map((chain) => rowsOf(reader, attempt, chain, first)),
    first,
  );
}

/** Page by page, because a query left open for a slow consumer would stop the journal from being reused. */
function* rowsOf(
  reader: Database.Database,
  attempt: Attempt,
  chain: number,
  first: ReceiptOrder,
): Generator<ReceiptRow, undefined> {
  const between = 'FROM receipts WHERE position > ? AND position <= ?';
  let after = positionOf(chain, 0);
  let end = attempt(() =>
    reader.prepare(`SELECT max(position) ${between}`).pluck().get(after, positionOf(chain, CHAIN_SPAN)),
  );
  const page = attempt(() =>
    reader.prepare<unknown[], ReceiptRow>(
      `SELECT position, chain, sequence, at_ms AS atMs, body, hash, signature ${between}
       ORDER BY position ${first === 'oldest' ? 'ASC' : 'DESC'} LIMIT ${PAGE_ROWS}`,
    ),
  );
  for (;;) {
    const rows = attempt(() => page.all(after, end));
    const last = rows.at(-1);
    if (!last) return;
    yield* rows;
    if (first === 'oldest') after = last.position;
    else end = last.position - 1;
  }
}
