import type { KeyedStore } from '../operator/store.js';
import { withStore } from '../operator/store.js';
import { type LoadedConfig, loadConfig } from '../policy/config/load.js';
import { linkChecker } from '../store/receipts/chain.js';
import { startOf } from '../store/receipts/pruned-heads.js';
import type { Receipt, ReceiptBody } from '../wire/receipt.js';

/** A stored receipt, read and checked. */
export interface Entry {
  receipt: Receipt;
  body: ReceiptBody;
  /** Whether it passes its own chain check. If not, `body` is only what the store now claims. */
  isSound: boolean;
}

export interface Ledger extends KeyedStore {
  loaded: LoadedConfig;
  entryOf(receipt: Receipt, body?: ReceiptBody): Promise<Entry>;
}

const UNREADABLE: ReceiptBody = { receipt_id: '', decided_at: '', decision: 'unreadable', reason: '' };

/** Runs `use` on the receipts of the gate's store, whether or not the gate is running. */
export function withLedger<Result>(
  configPath: string | undefined,
  use: (ledger: Ledger) => Promise<Result>,
): Promise<Result> {
  const loaded = loadConfig(configPath);
  return withStore(loaded, (opened) => use({ ...opened, loaded, entryOf: entryReader(opened) }));
}

function entryReader({ store, masterKey }: KeyedStore): Ledger['entryOf'] {
  const follows = linkChecker(masterKey);
  return async (receipt, body = bodyOf(receipt)) => {
    const { chain, sequence } = receipt;
    const stored = await store.receiptAt({ chain, sequence: sequence - 1 });
    const previous = stored ?? (await startOf(store, masterKey, chain));
    // The gate verifies what it prunes, and may have pruned this one since it was read.
    const isJustPruned = !stored && previous.sequence >= sequence && !(await store.receiptAt(receipt));
    const isSound = isJustPruned || follows(previous, receipt);
    return { receipt, body: isSound ? body : { ...UNREADABLE, ...textFieldsOf(body) }, isSound };
  };
}

/** A damaged body reads as `unreadable` and does not throw, so that the receipts around it still show. */
export function bodyOf(receipt: Receipt): ReceiptBody {
  try {
    return JSON.parse(receipt.body) ?? UNREADABLE;
  } catch {
    return UNREADABLE;
  }
}

function textFieldsOf(body: ReceiptBody): Partial<ReceiptBody> {
  return Object.fromEntries(Object.entries(body).filter(([, value]) => typeof value === 'string'));
}
