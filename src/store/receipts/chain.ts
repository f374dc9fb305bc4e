import { createHmac, createSecretKey, hash as digest, type KeyObject, randomBytes } from 'node:crypto';
import type { Receipt, ReceiptBody, ReceiptFacts } from '../../wire/receipt.js';
import { formatTime } from '../../wire/time.js';
import { deriveKey } from '../keys.js';

/** The last link of a chain. */
export type ChainHead = Pick<Receipt, 'chain' | 'sequence' | 'hash'>;
export type Place = Pick<Receipt, 'chain' | 'sequence'>;

/** What a writer needs in order to add links to a store's chains. */
export interface Signer {
  idPrefix: string;
  key: KeyObject;
}

export interface ChainFault extends Place {
  kind: 'edited' | 'removed' | 'reordered' | 'cut_off' | 'rewritten' | 'uncovered' | 'restored';
  message: string;
}

/** Heads that were kept apart from the receipts, and are trusted. */
interface Anchors {
  /** Where each chain starts, once its oldest receipts are gone. */
  from?: readonly ChainHead[];
  /** What each chain must pass through: the heads of a checkpoint. */
  through?: readonly ChainHead[];
}

export interface ChainReport {
  /** How many receipts were read. */
  count: number;
  /** The last sound link of each chain. Only a head kept elsewhere can show that a tail was cut off. */
  heads: ChainHead[];
  /** The first fault of each broken chain. Nothing after it is vouched for. */
  faults: ChainFault[];
}

const RECEIPT_ID = /^rcpt_[0-9a-f]{16}([0-9a-f]{4})([0-9a-f]{12})$/;

/** Made once for a store, so that no two stores issue the same `receipt_id`. */
export function newIdPrefix(): string {
  return randomBytes(8).toString('hex');
}

export function signerFor(masterKey: Uint8Array, idPrefix: string): Signer {
  return { idPrefix, key: signingKey(masterKey) };
}

export function emptyChain(chain: number): ChainHead {
  return { chain, sequence: 0, hash: '' };
}

/** The link that follows `head`. */
export function nextLink(
  { idPrefix, key }: Signer,
  head: ChainHead,
  facts: ReceiptFacts,
  nowMs: number,
): Receipt & { receiptId: string; atMs: number } {
  const { chain } = head;
  const sequence = head.sequence + 1;
  const receiptId = `rcpt_${idPrefix}${hex(chain, 4)}${hex(sequence, 12)}`;
  const signed: ReceiptBody = { receipt_id: receiptId, decided_at: formatTime(nowMs), ...facts };
  const body = JSON.stringify(signed);
  const hash = hashOf(head, body);
  return { chain, sequence, body, hash, signature: sign(key, hash), receiptId, atMs: nowMs };
}

/** Where a receipt lies, read from its id alone. */
export function placeOf(receiptId: string): Place | undefined {
  const [, chain, sequence] = RECEIPT_ID.exec(receiptId) ?? [];
  if (!chain || !sequence) return undefined;
  return { chain: Number.parseInt(chain, 16), sequence: Number.parseInt(sequence, 16) };
}

/**
 * Checks every link, holding one head a chain in memory. The chains may be interleaved. Without the
 * master key only `through` vouches for a receipt, so one that lies beyond it is a fault.
 */
export async function verifyChains(
  receipts: AsyncIterable<Receipt> | Iterable<Receipt>,
  masterKey: Uint8Array | undefined,
  { from = [], through = [] }: Anchors = {},
): Promise<ChainReport> {
  const key = masterKey && signingKey(masterKey);
  const heads = new Map(from.map((head) => [head.chain, head]));
  const pins = new Map(through.map((head) => [head.chain, head]));
  const faults = new Map<number, ChainFault>();
  const headOf = (chain: number): ChainHead => heads.get(chain) ?? emptyChain(chain);
  for (const start of from) {
    const fault = departureFrom(pins.get(start.chain) ?? emptyChain(start.chain), start);
    if (fault) faults.set(start.chain, fault);
  }
  let count = 0;
  for await (const receipt of receipts) {
    count += 1;
    const { chain, sequence, hash } = receipt;
    const earlier = faults.get(chain);
    if (earlier) {
      const turnedUpLate = earlier.kind === 'removed' && earlier.sequence === sequence;
      if (turnedUpLate) faults.set(chain, faultAt(receipt, 'reordered'));
      continue;
    }
    const pin = pins.get(chain) ?? emptyChain(chain);
    const fault = faultOf(key, headOf(chain), receipt) ?? departureFrom(pin, receipt);
    if (fault) faults.set(chain, fault);
    else if (!key && sequence > pin.sequence) faults.set(chain, faultAt(receipt, 'uncovered'));
    else heads.set(chain, { chain, sequence, hash });
  }
  for (const pin of through) {
    const head = headOf(pin.chain);
    const fault = faults.get(pin.chain) ?? departureFrom(pin, head) ?? shortfallOf(pin, head);
    if (fault) faults.set(pin.chain, fault);
  }
  return { count, heads: [...heads.values()], faults: [...faults.values()] };
}

/** The check of one receipt alone: whether it is signed, in its place, and follows `previous`. */
export function linkChecker(masterKey: Uint8Array): (previous: ChainHead, receipt: Receipt) => boolean {
  const key = signingKey(masterKey);
  return (previous, receipt) => faultOf(key, previous, receipt) === undefined;
}

function faultOf(key: KeyObject | undefined, head: ChainHead, receipt: Receipt): ChainFault | undefined {
  const due = { chain: head.chain, sequence: head.sequence + 1 };
  if (receipt.sequence > due.sequence) return faultAt(due, 'removed');
  if (receipt.sequence !== due.sequence) return faultAt(receipt, 'reordered');

  const isSigned = !key || receipt.signature === sign(key, receipt.hash);
  const isLinked = receipt.hash === hashOf(head, receipt.body);
  const claimed = placeClaimedBy(receipt.body);
  const isInPlace = claimed?.chain === due.chain && claimed.sequence === due.sequence;
  if (isSigned && isLinked && isInPlace) return undefined;
  return faultAt(due, isSigned && claimed && !isInPlace ? 'reordered' : 'edited');
}

function departureFrom(pin: ChainHead, link: ChainHead): ChainFault | undefined {
  return link.sequence === pin.sequence && link.hash !== pin.hash ? faultAt(pin, 'rewritten') : undefined;
}

function shortfallOf(pin: ChainHead, { chain, sequence }: ChainHead): ChainFault | undefined {
  if (sequence >= pin.sequence) return undefined;
  const fault = faultAt({ chain, sequence: sequence + 1 }, 'cut_off');
  return { ...fault, message: `${fault.message}: the checkpoint reaches receipt ${pin.sequence}` };
}

function placeClaimedBy(body: string): Place | undefined {
  try {
    return placeOf((JSON.parse(body) as ReceiptBody).receipt_id);
  } catch {
    return undefined;
  }
}

export function faultAt(
  { chain, sequence }: Place,
  kind: Exclude<ChainFault['kind'], 'restored'>,
): ChainFault {
  const what = {
    edited: 'was edited, or signed with another key',
    removed: 'is missing',
    reordered: 'is out of order',
    cut_off: 'and all after it were cut off',
    rewritten: "differs from the checkpoint's head: it, or one before it, was rewritten",
    uncovered: 'and all after it are newer than the checkpoint, so only the master key can vouch for them',
  }[kind];
  return { chain, sequence, kind, message: `receipt ${sequence} of chain ${chain} ${what}` };
}

function signingKey(masterKey: Uint8Array): KeyObject {
  return createSecretKey(deriveKey(masterKey, 'receipts'));
}

function hashOf(previous: ChainHead, body: string): string {
  return digest('sha256', previous.hash + body);
}

function sign(key: KeyObject, hash: string): string {
  return createHmac('sha256', key).update(hash).digest('hex');
}

function hex(value: number, digits: number): string {
  return value.toString(16).padStart(digits, '0');
}
