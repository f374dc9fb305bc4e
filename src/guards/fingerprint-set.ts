/**
 * A bounded set of numbers in a guard's memory. Every record is encrypted, so few are touched: new numbers
 * gather in the head, and move together to sorted pages, which multiply as the set grows. A look-up
 * reads the head and one page however long the run has been.
 */

import { hash } from 'node:crypto';
import type { Memory, MemoryReader } from './guard.js';

const MOST_PAGES = 256;
const PAGE_CAPACITY = 1024;
const SMALLEST_BATCH = 1024;
/** A spill rewrites most pages, so a set with more of them waits for a larger batch. */
const BATCH_PER_PAGE = 24;
/** More than this can never fit. */
export const FINGERPRINT_CAPACITY = MOST_PAGES * PAGE_CAPACITY;

/** A set that is `full` has had to leave something out. */
type Fill = 'empty' | 'partial' | 'full';

interface Head {
  fill: Fill;
  recent: string;
  pages: number;
  /** How many numbers the pages hold. */
  paged: number;
}

export function fillOf(memory: MemoryReader): Fill {
  return headOf(memory).fill;
}

/** The fingerprints are evenly spread, non-negative safe integers, in ascending order. */
export function addFingerprints(memory: Memory, fingerprints: Float64Array): void {
  const head = headOf(memory);
  if (head.fill === 'full') return;
  const recent = unpack(head.recent);
  const unpaged = merge(recent, fingerprints);
  if (unpaged.length === recent.length) return;
  const fits = unpaged.length <= Math.max(SMALLEST_BATCH, head.pages * BATCH_PER_PAGE);
  memory.set(
    'head',
    fits ? { ...head, fill: 'partial', recent: pack(unpaged) } : spill(memory, head, unpaged),
  );
}

/** A test of membership that reads each record at most once. */
export function fingerprintsIn(memory: MemoryReader): (fingerprint: number) => boolean {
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
  const arrivals = byPage(unpaged, pages);
  const before = new Array<Float64Array | undefined>(head.pages);
  let isFull = false;
  for (const [index, arriving] of arrivals.entries()) {
    // A page that splits is read here before the first of its new pages overwrites it.
    const parent = index % head.pages;
    if (arriving.length === 0 && pages === head.pages) continue;
    before[parent] ??= readPage(memory, parent);
    const page = before[parent].filter((fingerprint) => pageOf(fingerprint, pages) === index);
    let merged = merge(page, arriving);
    if (merged.length > PAGE_CAPACITY) {
      isFull = true;
      const fresh = arriving.filter((fingerprint) => !holds(page, fingerprint));
      merged = merge(page, fresh.subarray(0, PAGE_CAPACITY - page.length));
    }
    paged += merged.length - page.length;
    if (merged.length > page.length || pages > head.pages) memory.set(`page ${index}`, pack(merged));
  }
  return { fill: isFull ? 'full' : 'partial', recent: isFull ? head.recent : '', pages, paged };
}

/** Deals numbers out to their pages, and keeps their order. */
function byPage(numbers: Float64Array, pages: number): Float64Array[] {
  const counts = new Int32Array(pages);
  for (let at = 0; at < numbers.length; at += 1)
    (counts[pageOf(numbers[at] as number, pages)] as number) += 1;
  const lists = Array.from(counts, (count) => new Float64Array(count));
  for (let at = numbers.length - 1; at >= 0; at -= 1) {
    const index = pageOf(numbers[at] as number, pages);
    (lists[index] as Float64Array)[--(counts[index] as number)] = numbers[at] as number;
  }
  return lists;
}

/** This is the remainder, since the number of pages is a power of two. */
function pageOf(fingerprint: number, pages: number): number {
  return fingerprint & (pages - 1);
}

/** Joins two ascending lists into one that holds each number once. */
function merge(left: Float64Array, right: Float64Array): Float64Array {
  const merged = new Float64Array(left.length + right.length);
  let count = 0;
  for (let inLeft = 0, inRight = 0; inLeft + inRight < merged.length; ) {
    const takesLeft =
      inRight === right.length ||
      (inLeft < left.length && (left[inLeft] as number) <= (right[inRight] as number));
    const number = (takesLeft ? left[inLeft++] : right[inRight++]) as number;
    if (count === 0 || merged[count - 1] !== number) merged[count++] = number;
  }
  return merged.subarray(0, count);
}

/** Fingerprints in ascending order, each with a number by which the run's memory later picks or drops it. */
export interface Tagged {
  fingerprints: Float64Array;
  tags: Float64Array;
}

export function sortTagged(pairs: [fingerprint: number, tag: number][]): Tagged {
  pairs.sort((left, right) => left[0] - right[0]);
  return {
    fingerprints: Float64Array.from(pairs, ([fingerprint]) => fingerprint),
    tags: Float64Array.from(pairs, ([, tag]) => tag),
  };
}

export function pickTagged({ fingerprints, tags }: Tagged, isWanted: (tag: number) => boolean): Float64Array {
  const picked = new Float64Array(tags.length);
  let count = 0;
  for (let at = 0; at < tags.length; at += 1)
    if (isWanted(tags[at] as number)) picked[count++] = fingerprints[at] as number;
  return picked.subarray(0, count);
}

function headOf(memory: MemoryReader): Head {
  return memory.get<Head>('head') ?? { fill: 'empty', recent: '', pages: 1, paged: 0 };
}

function readPage(memory: MemoryReader, index: number): Float64Array {
  return unpack(memory.get<string>(`page ${index}`) ?? '');
}

function pack({ buffer, byteOffset, byteLength }: Float64Array): string {
  return Buffer.from(buffer, byteOffset, byteLength).toString('base64');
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
