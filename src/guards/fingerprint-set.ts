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
  const recent = unpack(head.recent);
  const pages = new Array<Float64Array | undefined>(head.pages);
  // Each number sets one bit here, so that most look-ups of other numbers end without a search.
  const marks = new Int32Array(head.pages << 10);
  const wordOf = (number: number): number => (pageOf(number, head.pages) << 10) | ((number >>> 8) & 1023);
  function marked(numbers: Float64Array): Float64Array {
    for (let at = 0; at < numbers.length; at += 1) {
      const low = (numbers[at] as number) | 0;
      (marks[wordOf(low)] as number) |= 1 << (low >>> 27);
    }
    return numbers;
  }
  marked(recent);
  return (fingerprint) => {
    const low = fingerprint | 0;
    const index = pageOf(low, head.pages);
    pages[index] ??= head.paged > 0 ? marked(readPage(memory, index)) : recent;
    if (((marks[wordOf(low)] as number) & (1 << (low >>> 27))) === 0) return false;
    return holds(recent, fingerprint) || holds(pages[index], fingerprint);
  };
}

function spill(memory: Memory, head: Head, unpaged: Float64Array): Head {
  let { pages, paged } = head;
  while (pages < MOST_PAGES && paged + unpaged.length > (pages * PAGE_CAPACITY) / 2) pages *= 2;
  const arrivals = Array.from({ length: pages }, (): number[] => []);
  for (let at = 0; at < unpaged.length; at += 1) {
    const fingerprint = unpaged[at] as number;
    arrivals[pageOf(fingerprint, pages)]?.push(fingerprint);
  }

  const before = new Array<Float64Array | undefined>(head.pages);
  let isFull = false;
  for (const [index, arriving] of arrivals.entries()) {
    // A page that splits is read here before the first of its new pages overwrites it.
    const parent = index % head.pages;
    if (arriving.length === 0 && pages === head.pages) continue;
    before[parent] ??= readPage(memory, parent);
    const page = before[parent].filter((fingerprint) => pageOf(fingerprint, pages) === index);
    const all = page.length > 0 ? union([page, new Float64Array(arriving)]) : new Float64Array(arriving);
    const kept = all.subarray(0, PAGE_CAPACITY);
    isFull ||= kept.length < all.length;
    paged += kept.length - page.length;
    if (kept.length > page.length || pages > head.pages) memory.set(`page ${index}`, pack(kept));
  }
  return { fill: isFull ? 'full' : 'partial', recent: isFull ? head.recent : '', pages, paged };
}

/** This is the remainder, since the number of pages is a power of two. */
function pageOf(fingerprint: number, pages: number): number {
  return fingerprint & (pages - 1);
}

/** Each number once, in the order in which they first appear. A `Set` would allocate for each of them. */
export function union(lists: Float64Array[]): Float64Array {
  const all = new Float64Array(lists.reduce((sum, { length }) => sum + length, 0));
  const shift = Math.clz32(2 * all.length + 1);
  // A slot of this hash table holds a place in `all` plus one, so that zero means empty.
  const slots = new Int32Array(2 ** (32 - shift));
  let count = 0;
  for (const list of lists) {
    for (let at = 0; at < list.length; at += 1) {
      const number = list[at] as number;
      let slot = (Math.imul(number, LOW_FACTOR) + Math.imul(number / 2 ** 32, HIGH_FACTOR)) >>> shift;
      while (slots[slot] !== 0 && all[(slots[slot] as number) - 1] !== number)
        slot = (slot + 1) & (slots.length - 1);
      if (slots[slot] !== 0) continue;
      all[count] = number;
      slots[slot] = ++count;
    }
  }
  return all.subarray(0, count);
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

/** Whether sorted numbers hold this one. */
export function holds(sorted: Float64Array, fingerprint: number): boolean {
  let low = 0;
  let high = sorted.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((sorted[middle] as number) < fingerprint) low = middle + 1;
    else high = middle;
  }
  return sorted[low] === fingerprint;
}

/** A collision would admit a value, so the hash must be one that an agent cannot steer. */
export function fingerprintOf(text: string): number {
  return Number.parseInt(hash('sha256', text).slice(-13), 16);
}
