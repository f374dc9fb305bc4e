import type { Count } from '../counts.js';
import { type ChainHead, nextLink, type Place, type Signer } from '../receipts/chain.js';
import type { DatedReceipt, Transaction } from '../store.js';
import { entryOf } from './actions.js';
import type { Overlay } from './overlay.js';
import { encode, encodeKey } from './text.js';
import { viewOver } from './view.js';

/** Where a piece of work starts from. */
export interface Footing {
  nowMs: number;
  head: ChainHead;
  signer: Signer;
}

/** The changes that no work reads back, and so need no mirror. */
export interface Additions {
  receipts: DatedReceipt[];
  prunedThrough: Place[];
  counts: Count[];
  /** JSON. */
  messages: string[];
}

export function noAdditions(): Additions {
  return { receipts: [], prunedThrough: [], counts: [], messages: [] };
}

export function transactionOver(
  overlay: Overlay,
  { nowMs, head, signer }: Footing,
  added: Additions,
): Transaction {
  return {
    ...viewOver(overlay, nowMs),
    saveAction(action) {
      const entry = entryOf(action);
      overlay.actions.set(entry.key, { ...entry, id: overlay.actions.get(entry.key)?.id });
    },
    deleteAction: (actionId) => overlay.actions.set(encode(actionId)),
    put(shelf, plainKey, value, expiresAtMs) {
      const key = encodeKey(plainKey);
      overlay
        .shelf(shelf.name)
        .set(key, { key, value: JSON.stringify(value), expiresAtMs: expiresAtMs ?? null });
    },
    delete: (shelf, key) => overlay.shelf(shelf.name).set(encode(key)),
    count: (group, name, by) => added.counts.push([encodeKey(group), encodeKey(name), by]),
    appendReceipt(facts) {
      const link = nextLink(signer, added.receipts.at(-1) ?? head, facts, nowMs);
      added.receipts.push({ ...link, atMs: nowMs });
      return link.receiptId;
    },
    deleteReceipts: (through) => added.prunedThrough.push(through),
    announce: (message) => added.messages.push(JSON.stringify(message)),
  };
}
