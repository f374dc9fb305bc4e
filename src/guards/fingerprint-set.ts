import { hash } from 'node:crypto';
/**
 * A bounded set of numbers in a guard's memory. Every record is encrypted, so few are touched: new numbers
 * gather in the head, and move together to sorted pages, which multiply as the set grows. A look-up
 * reads the head and one page however long the run has been.
 */
import type { Memory } from './guard.js';

const MOST_PAGES = 256;
const PAGE_CAPACITY = 1024;
const SMALLEST_BATCH = 1024;
/** A spill rewrites most pages, so a set with more of them waits for a larger batch. */
const BATCH_PER_PAGE = 24;
/** More than this can never fit. */
export const FINGERPRINT_CAPACITY = MOST_PAGES * PAGE_CAPACITY;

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
export function addFingerprints(memory: Memory, fingerprints: Iterable<number>): void {
  const head = headOf(memory);
  const recent = unpack(head.recent);
  const fresh = [...new Set(fingerprints)].filter((fingerprint) => !holds(recent, fingerprint));
  if (fresh.length === 0 || head.fill === 'full') return;
  const unpaged = [...recent, ...fresh];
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
  return (fingerprint) => {
    if (holds(recent, fingerprint)) return true;
    if (head.paged === 0) return false;
    const index = fingerprint % head.pages;
    pages[index] ??= readPage(memory, index);
    return holds(pages[index], fingerprint);
  };
}

function spill(memory: Memory, head: Head, unpaged: number[]): Head {
  let { pages, paged } = head;
  while (pages < MOST_PAGES && paged + unpaged.length > (pages * PAGE_CAPACITY) / 2) pages *= 2;
  const arrivals = Array.from({ length: pages }, (): number[] => []);
  for (const fingerprint of unpaged) arrivals[fingerprint % pages]?.push(fingerprint);

  const before = new Array<Float64Array | undefined>(head.pages);
  let isFull = false;
  for (const [index, arriving] of arrivals.entries()) {
    // A page that splits is read here before its first heir overwrites it.
    const parent = index % head.pages;
    if (arriving.length === 0 && pages === head.pages) continue;
    before[parent] ??= readPage(memory, parent);
    const page = before[parent].filter((fingerprint) => fingerprint % pages === index);
    const fresh = arriving.filter((fingerprint) => !holds(page, fingerprint));
    const fitting = fresh.slice(0, PAGE_CAPACITY - page.length);
    isFull ||= fitting.length < fresh.length;
    paged += fitting.length;
    if (fitting.length > 0 || pages > head.pages) memory.set(`page ${index}`, pack([...page, ...fitting]));
  }
  return { fill: isFull ? 'full' : 'partial', recent: isFull ? head.recent : '', pages, paged };
}

function headOf(memory: Reader): Head {
  return memory.get<Head>('head') ?? { fill: 'empty', recent: '', pages: 1, paged: 0 };
}

function readPage(memory: Reader, index: number): Float64Array {
  return unpack(memory.get<string>(`page ${index}`) ?? '');
}

function pack(fingerprints: number[]): string {
  return Buffer.from(Float64Array.from(fingerprints).sort().buffer).toString('base64');
}

function unpack(packed: string): Float64Array {
  return new Float64Array(new Uint8Array(Buffer.from(packed, 'base64')).buffer);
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

/** A collision would admit a value, so the hash must be one that an agent cannot steer. */
export function fingerprintOf(text: string): number {
  return Number.parseInt(hash('sha256', text).slice(-13), 16);
}
