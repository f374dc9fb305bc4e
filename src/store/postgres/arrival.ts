/** Fills a new store with the contents of another, inside the caller's transaction. */
import { hash } from 'node:crypto';
import { SallyportError } from '../../wire/errors.js';
import { CHAIN_OF, type Contents, type Row, type RowCounts, TABLES, type TableName } from '../store.js';
import type { Sql } from './connections.js';
import { digestOfRunKey, encode, encodeKey } from './tables.js';

const PAGE_LENGTH = 1_000_000;
const FETCHED_ROWS = 200;

/** These convert a SQLite row to the form in which this store would have written it. */
const CONVERSIONS: Record<TableName, (row: Row) => Row> = {
  actions: (row) => ({
    ...row,
    action_id: encodeKey(String(row.action_id)),
    tool: encode(String(row.tool)),
    agent: encode(String(row.agent)),
    run_key: row.run_key === null ? null : digestOfRunKey(String(row.run_key)),
  }),
  records: (row) => ({ ...row, key: encodeKey(String(row.key)) }),
  counters: (row) => ({
    ...row,
    counter_group: encodeKey(String(row.counter_group)),
    name: encodeKey(String(row.name)),
    chain: CHAIN_OF.server,
  }),
  receipts: ({ position: _, ...row }) => row,
};

/** Rows are compared by a sum of their hashes, because the two databases do not sort every key alike. */
interface Tally {
  count: number;
  sum: bigint;
}

export async function copyIn(sql: Sql, contents: Contents, expected: RowCounts): Promise<void> {
  for (const table of TABLES) {
    const sent = await send(sql, table, contents.rowsOf(table));
    const stored = await readBack(sql, table);
    if (stored.count !== expected[table] || stored.sum !== sent.sum) {
      const counts = `${expected[table]} rows in the file, ${stored.count} in the database`;
      throw new SallyportError('conflict', `the copy of \`${table}\` differs from the original (${counts})`);
    }
  }
  await sql("SELECT setval(pg_get_serial_sequence('actions', 'id'), max(id)) FROM actions");
  await sql('UPDATE identity SET receipt_id_prefix = $1', [contents.receiptIdPrefix]);
  await sql(`ANALYZE ${TABLES.join(', ')}`);
}

async function send(sql: Sql, table: TableName, rows: Iterable<Row>): Promise<Tally> {
  const tally = { count: 0, sum: 0n };
  const insert = (page: string): Promise<unknown> =>
    sql(`INSERT INTO ${table} SELECT * FROM json_populate_recordset(NULL::${table}, $1)`, [
      `[${page.slice(1)}]`,
    ]);
  let page = '';
  for (const original of rows) {
    const row = CONVERSIONS[table](original);
    addTo(tally, row);
    page += `,${JSON.stringify(row)}`;
    if (page.length < PAGE_LENGTH) continue;
    await insert(page);
    page = '';
  }
  await insert(page);
  return tally;
}

async function readBack(sql: Sql, table: TableName): Promise<Tally> {
  const tally = { count: 0, sum: 0n };
  await sql(`DECLARE copied NO SCROLL CURSOR FOR SELECT * FROM ${table}`);
  for (let isMore = true; isMore; ) {
    const rows = await sql<Row>(`FETCH ${FETCHED_ROWS} FROM copied`);
    for (const row of rows) addTo(tally, row);
    isMore = rows.length === FETCHED_ROWS;
  }
  await sql('CLOSE copied');
  return tally;
}

function addTo(tally: Tally, row: Row): void {
  tally.count += 1;
  tally.sum += BigInt(`0x${hash('sha256', JSON.stringify(row, Object.keys(row).sort()))}`);
}
