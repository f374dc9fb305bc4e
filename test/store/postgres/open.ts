import { onTestFinished } from 'vitest';
import { openPostgresStore, type PostgresOptions } from '../../../src/store/postgres/postgres-store.js';
import type { Store, Transaction } from '../../../src/store/store.js';
import { FACTS, masterKey, NOTES } from '../samples.js';

export const UNAVAILABLE = { code: 'unavailable' };

export async function openAt(url: string, options: Partial<PostgresOptions> = {}) {
  const store = await openPostgresStore({ url, masterKey, role: 'server', ...options });
  onTestFinished(() => store.close());
  return store;
}

export function increment(transaction: Transaction) {
  const count = Number(transaction.get(NOTES, 'count') ?? 0) + 1;
  transaction.put(NOTES, 'count', count);
  transaction.appendReceipt(FACTS);
  return count;
}

export const countIn = (store: Store) => store.read((view) => view.get(NOTES, 'count'));
