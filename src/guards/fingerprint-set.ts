/**
 * A bounded set of numbers in a guard's memory. Every record is encrypted, so few are touched: new numbers
 * gather in the head, and move together to sorted pages, which multiply as the set grows. A look-up
 * reads the head and one page however long the run has been.
 */
import { hash, randomInt } from 'node:crypto';
import type { Memory } from './guard.js';

const MOST_PAGES = 256;
const PAGE_CAPACITY = 1024;
const SMALLEST_BATCH = 1024;
/** A spill rewrites most pages, so a set with more of them waits for a larger batch. */
const BATCH_PER_PAGE = 24;
/** More than this can never fit. */
export const FINGERPRINT_CAPACITY = MOST_PAGES * PAGE_CAPACITY;

/** These are random, so that no text can be made to crowd one part of a table. */
const [LOW_FACTOR, HIGH_FACTOR] = [randomInt(2 ** 32) | 1, randomInt(2 ** 32) | 1];

/** A set that is `full` has had to leave something out. */
type Fill = 'empty' | 'partial' | 'full';
type Reader = Pick<Memory, 'get'>;

interface Head {
  fill: Fill;
  recent: string;
  pages: number;
  /** How many numbers the pages hold. */
  paged: number;
}

export function fillOf(memory: Reader): Fill {
  return headOf(memory).fill;
}

/** Each fingerprint is an evenly spread, non-negative safe integer. */
export function addFingerprints(memory: Memory, fingerprints: Float64Array): void {
  const head = headOf(memory);
  if (head.fill === 'full') return;
  const recent = unpack(head.recent);
  const unpaged = union([recent, fingerprints]);
  if (unpaged.length === recent.length) return;
  const fits = unpaged.length <= Math.max(SMALLEST_BATCH, head.pages * BATCH_PER_PAGE);
  memory.set(
    'head',
    fits ? { ...head, fill: 'partial', recent: pack(unpaged) } : spill(memory, head, unpaged),
  );
}

/** A test of membership that reads each record at most once. */
export function fingerprintsIn(memory: Reader): (fingerprint: number) => boolean {
  const head = headOf(memory);
  const recent = FingerprintTable.of(unpack(head.recent));
  const pages = new Array<FingerprintTable | undefined>(head.pages);
  return (fingerprint) => {
    if (recent.has(fingerprint)) return true;
    if (head.paged === 0) return false;
    const index = pageOf(fingerprint, head.pages);
    pages[index] ??= FingerprintTable.of(readPage(memory, index));
    return pages[index].has(fingerprint);
  };
}

function spill(memory: Memory, head: Head, unpaged: Float64Array): Head {
  let { pages, paged } = head;
  while (pages < MOST_PAGES && paged + unpaged.length > (pages * PAGE_CAPACITY) / 2) pages *= 2;
  const arrivals = Array.from({ length: pages }, (): number[] => []);
  for (const fingerprint of unpaged) arrivals[pageOf(fingerprint, pages)]?.push(fingerprint);

  const before = new Array<Float64Array | undefined>(head.pages);
  let isFull = false;
  for (const [index, arriving] of arrivals.entries()) {
    // A page that splits is read here before the first of its new pages overwrites it.
    const parent = index % head.pages;
    if (arriving.length === 0 && pages === head.pages) continue;
    before[parent] ??= readPage(memory, parent);
    const page = before[parent].filter((fingerprint) => pageOf(fingerprint, pages) === index);
    const all = union([page, Float64Array.from(arriving)]);
    const kept = all.slice(0, PAGE_CAPACITY);
    isFull ||= kept.length < all.length;
    paged += kept.length - page.length;
    if (kept.length > page.length || pages > head.pages) memory.set(`page ${index}`, pack(kept));
  }
  return { fill: isFull ? 'full' : 'partial', recent: isFull ? head.recent : '', pages, paged };
}

/** The remainder, since the number of pages is a power of two. */
function pageOf(fingerprint: number, pages: number): number {
  return fingerprint & (pages - 1);
}

/** Each number once, in the order in which they first appear. */
export function union(lists: Float64Array[]): Float64Array {
  const all = new Float64Array(lists.reduce((sum, { length }) => sum + length, 0));
  const seen = new FingerprintTable(all.length);
  let count = 0;
  for (const list of lists)
    for (const fingerprint of list) if (seen.add(fingerprint)) all[count++] = fingerprint;
  return all.slice(0, count);
}

function headOf(memory: Reader): Head {
  return memory.get<Head>('head') ?? { fill: 'empty', recent: '', pages: 1, paged: 0 };
}

function readPage(memory: Reader, index: number): Float64Array {
  return unpack(memory.get<string>(`page ${index}`) ?? '');
}

function pack(fingerprints: Float64Array): string {
  return Buffer.from(fingerprints.toSorted().buffer).toString('base64');
}

function unpack(packed: string): Float64Array {
  return new Float64Array(new Uint8Array(Buffer.from(packed, 'base64')).buffer);
}

/** A hash table of a fixed capacity. A `Set` allocates for each large number, and is several times slower. */
export class FingerprintTable {
  /** A slot holds its fingerprint plus one, so that zero means empty. */
  private readonly slots: Float64Array;
  private readonly shift: number;

  static of(fingerprints: Float64Array): FingerprintTable {
    const table = new FingerprintTable(fingerprints.length);
    for (const fingerprint of fingerprints) table.add(fingerprint);
    return table;
  }

  constructor(capacity: number) {
    this.shift = Math.clz32(2 * capacity + 1);
    this.slots = new Float64Array(2 ** (32 - this.shift));
  }

  has(fingerprint: number): boolean {
    return this.slots[this.slotOf(fingerprint)] !== 0;
  }

  /** Says whether the fingerprint is new. */
  add(fingerprint: number): boolean {
    const slot = this.slotOf(fingerprint);
    const isNew = this.slots[slot] === 0;
    this.slots[slot] = fingerprint + 1;
    return isNew;
  }

  private slotOf(fingerprint: number): number {
    const { slots } = this;
    let slot =
      (Math.imul(fingerprint, LOW_FACTOR) + Math.imul(fingerprint / 2 ** 32, HIGH_FACTOR)) >>> this.shift;
    while (slots[slot] !== 0 && slots[slot] !== fingerprint + 1) slot = (slot + 1) & (slots.length - 1);
    return slot;
  }
}

/** A collision would admit a value, so the hash must be one that an agent cannot steer. */
export function fingerprintOf(text: string): number {
  return Number.parseInt(hash('sha256', text).slice(-13), 16);
}
