import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import type { ReceiptFacts } from '../../src/wire/receipt.js';
import { sallyport, tempFolder } from '../harness/cli.js';
import { commit, masterKey, open } from '../store/samples.js';

export const CONFIG = 'state: {path: ./state.db}\n';

export const allowed = (id: string, facts: Partial<ReceiptFacts> = {}): ReceiptFacts => ({
  decision: 'policy_approve',
  reason: 'listed',
  action_id: id,
  tool: 'refund',
  args_hash: 'sha256:aa',
  ...facts,
});
export const FIVE = ['a', 'b', 'c', 'd', 'e'].map((id) => allowed(id));

export const rowsIn = (text: string) =>
  text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
export const jsonLines = (rows: unknown[]) => rows.map((row) => `${JSON.stringify(row)}\n`).join('');

/** A gate's folder whose store holds these receipts, and the ways to use and to damage it. */
export async function ledgerOf(receipts: ReceiptFacts[]) {
  const cwd = tempFolder({
    'sallyport.yaml': CONFIG,
    'state.db.key': Buffer.from(masterKey).toString('hex'),
  });
  const path = join(cwd, 'state.db');
  const stores = { server: await open(path), cli: await open(path, { role: 'cli' }) };
  const append = (facts: ReceiptFacts[], role: keyof typeof stores = 'server') =>
    commit(stores[role], (transaction) => facts.map((each) => transaction.appendReceipt(each)));
  return {
    cwd,
    ids: await append(receipts),
    append,
    run: (words: string, options: { env?: Record<string, string>; input?: string } = {}) =>
      sallyport(['receipts', ...words.split(' ')], { cwd, ...options }),
    read: (name: string) => readFileSync(join(cwd, name), 'utf8'),
    write: (name: string, text: string) => writeFileSync(join(cwd, name), text),
    sql: (statement: string) => new Database(path).exec(statement).close(),
  };
}
