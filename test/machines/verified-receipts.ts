import { expect } from 'vitest';
import { verifyChains } from '../../src/store/receipts/chain.js';
import type { Store } from '../../src/store/store.js';
import type { ReceiptBody } from '../../src/wire/receipt.js';

/** Every receipt, oldest first. It fails the test unless the chains verify. */
export async function verifiedReceipts(store: Store, masterKey: Uint8Array): Promise<ReceiptBody[]> {
  const receipts: ReceiptBody[] = [];
  for await (const { body } of store.receipts()) receipts.push(JSON.parse(body));
  const report = await verifyChains(store.receipts(), masterKey);
  expect(report, 'the chains verify').toMatchObject({ count: receipts.length, faults: [] });
  return receipts;
}

/** The `decision` of each receipt, by action. */
export function trailsOf(receipts: ReceiptBody[]): Record<string, string[]> {
  const trails: Record<string, string[]> = {};
  for (const { action_id: id, decision } of receipts) if (id) trails[id] = [...(trails[id] ?? []), decision];
  return trails;
}
