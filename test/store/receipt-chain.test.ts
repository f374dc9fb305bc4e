import { createHash, createHmac, hkdfSync } from 'node:crypto';
import { Readable } from 'node:stream';
import Database from 'better-sqlite3';
import { expect, test } from 'vitest';
import { verifyChains } from '../../src/store/receipts/chain.js';
import { commit, FACTS, masterKey, newPath, open, receiptsOf } from './samples.js';

async function storeOfFive() {
  const path = newPath();
  const store = await open(path, { clock: () => 0 });
  await commit(store, (transaction) => Array.from({ length: 5 }, () => transaction.appendReceipt(FACTS)));
  return { path, store };
}

test('links follow the documented recipe', async () => {
  const { store } = await storeOfFive();
  const key = Buffer.from(hkdfSync('sha256', masterKey, 'sallyport', 'receipts', 32));
  let previous = '';
  for (const { body, hash, signature } of await receiptsOf(store)) {
    expect(JSON.parse(body)).toMatchObject({ ...FACTS, decided_at: '1970-01-01T00:00:00Z' });
    expect(hash).toBe(createHash('sha256').update(previous).update(body).digest('hex'));
    expect(signature).toBe(createHmac('sha256', key).update(hash).digest('hex'));
    previous = hash;
  }
  expect(await verifyChains(store.receipts(), masterKey)).toEqual({
    count: 5,
    heads: [{ chain: 1, sequence: 5, hash: previous }],
    faults: [],
  });
});

test.each([
  ['edited', 3, `UPDATE receipts SET body = replace(body, 'listed', 'other') WHERE sequence = 3`],
  ['edited', 3, `UPDATE receipts SET body = 'null' WHERE sequence = 3`],
  ['edited', 5, `UPDATE receipts SET signature = '' WHERE sequence = 5`],
  ['removed', 1, 'DELETE FROM receipts WHERE sequence = 1'],
  ['removed', 2, 'DELETE FROM receipts WHERE sequence IN (2, 3)'],
  [
    'reordered',
    2,
    `UPDATE receipts SET (body, hash, signature) =
       (SELECT body, hash, signature FROM receipts WHERE sequence = 4) WHERE sequence = 2`,
  ],
])('a row %s in the database is named: receipt %i', async (kind, sequence, change) => {
  const { path, store } = await storeOfFive();
  new Database(path).exec(change).close();
  expect((await verifyChains(store.receipts(), masterKey)).faults).toMatchObject([
    { chain: 1, sequence, kind },
  ]);
});

test.each([
  ['swapped', [0, 2, 1, 3, 4]],
  ['repeated', [0, 1, 1, 2, 3]],
])('a row %s in an export is named', async (_, order) => {
  const receipts = await receiptsOf((await storeOfFive()).store);
  const { faults } = await verifyChains(Readable.from(order.map((index) => receipts[index])), masterKey);
  expect(faults.map(({ message }) => message)).toEqual(['receipt 2 of chain 1 is out of order']);
});

test('a chain does not verify under another key', async () => {
  const { store } = await storeOfFive();
  const report = await verifyChains(store.receipts(), new Uint8Array(32));
  expect(report).toMatchObject({ heads: [], faults: [{ sequence: 1, kind: 'edited' }] });
});
