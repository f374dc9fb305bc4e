/**
 * A bounded set of numbers in a guard's memory. It is spread over a fixed number of sorted pages, so
 * a look-up reads one small record however long the run has been.
 */
import type { Memory } from './guard.js';

const PAGES = 256;
const PAGE_CAPACITY = 1024;
/** More than this can never fit. */
export const FINGERPRINT_CAPACITY = PAGES * PAGE_CAPACITY;

/** A set that is `full` has had to leave something out. */
type Fill = 'empty' | 'partial' | 'full';
type Reader = Pick<Memory, 'get'>;

export function fillOf(memory: Reader): Fill {
  return memory.get<Fill>('fill') ?? 'empty';
}

/** Each fingerprint is an evenly spread, non-negative safe integer. */
export function addFingerprints(memory: Memory, fingerprints: Iterable<number>): void {
  const arrivals = new Map<number, number[]>();
  for (const fingerprint of fingerprints) {
    const index = fingerprint % PAGES;
    if (!arrivals.get(index)?.push(fingerprint)) arrivals.set(index, [fingerprint]);
  }
  const before = fillOf(memory);
  if (arrivals.size === 0 || before === 'full') return;

  let fill: Fill = 'partial';
  for (const [index, arriving] of arrivals) {
    const page = readPage(memory, index);
    const fresh = new Set(arriving.filter((fingerprint) => !holds(page, fingerprint)));
    if (page.length + fresh.size > PAGE_CAPACITY) fill = 'full';
    else if (fresh.size > 0) writePage(memory, index, Float64Array.of(...page, ...fresh).sort());
  }
  if (fill !== before) memory.set('fill', fill);
}

/** A test of membership that reads each page at most once. */
export function fingerprintsIn(memory: Reader): (fingerprint: number) => boolean {
  const pages = new Array<Float64Array | undefined>(PAGES);
  return (fingerprint) => {
    const index = fingerprint % PAGES;
    pages[index] ??= readPage(memory, index);
    return holds(pages[index], fingerprint);
  };
}

function readPage(memory: Reader, index: number): Float64Array {
  const bytes = Buffer.from(memory.get<string>(`page ${index}`) ?? '', 'base64');
  return new Float64Array(new Uint8Array(bytes).buffer);
}

function writePage(memory: Memory, index: number, page: Float64Array): void {
  memory.set(`page ${index}`, Buffer.from(page.buffer).toString('base64'));
}

function holds(page: Float64Array, fingerprint: number): boolean {
  let [low, high] = [0, page.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((page[middle] as number) < fingerprint) low = middle + 1;
    else high = middle;
  }
  return page[low] === fingerprint;
}
