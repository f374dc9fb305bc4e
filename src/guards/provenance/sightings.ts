/** The untrusted results of a run, and in which of them each word first appeared. */
import type { Memory } from '../guard.js';
import { tracesIn, tracesOf } from './traces.js';
import type { Value } from './values.js';

export interface Sighting {
  tool: string;
  atMs: number;
}

interface Exposure {
  results: number;
  /** Some text was left out, so a value that is not found may still have been read. */
  isPartial: boolean;
}

/** Each trace, followed by the number of the result. */
type Page = Float64Array;
type Reader = Pick<Memory, 'get'>;

const PAGES = 64;
const PAGE_CAPACITY = 1024;
const MOST_TRACES_PER_RESULT = 16_384;

/** Nothing while the run has been given no untrusted result. */
export function exposureOf(memory: Reader): Exposure | undefined {
  return memory.get<Exposure>('exposure');
}

export function noteUntrusted(tool: string, texts: string[]): (memory: Memory, atMs: number) => void {
  const found = tracesIn(texts, MOST_TRACES_PER_RESULT);
  const arrivals = new Map<number, number[]>();
  for (const trace of found.traces)
    if (!arrivals.get(trace % PAGES)?.push(trace)) arrivals.set(trace % PAGES, [trace]);

  return (memory, atMs) => {
    const { results = 0, isPartial = false } = exposureOf(memory) ?? {};
    let [isFull, isNew] = [false, false];
    for (const [index, traces] of arrivals) {
      const page = readPage(memory, index);
      const fresh = traces.filter((trace) => !page.includes(trace));
      const fitting = fresh.slice(0, PAGE_CAPACITY - page.length / 2);
      isFull ||= fitting.length < fresh.length;
      if (fitting.length === 0) continue;
      isNew = true;
      extendPage(memory, index, page, Float64Array.from(fitting.flatMap((trace) => [trace, results])));
    }
    if (isNew) memory.set(`result ${results}`, { tool, atMs } satisfies Sighting);
    memory.set('exposure', { results: results + 1, isPartial: isPartial || isFull || found.isPartial });
  };
}

export function firstSightingOf(memory: Reader, value: Value): Sighting | undefined {
  const pages = new Array<Page | undefined>(PAGES);
  const resultOf = (trace: number): number => {
    const page = pages[trace % PAGES] ?? readPage(memory, trace % PAGES);
    pages[trace % PAGES] = page;
    const at = page.indexOf(trace);
    return at < 0 ? Number.POSITIVE_INFINITY : (page[at + 1] as number);
  };
  const first = Math.min(
    ...tracesOf(value).map((traces) => traces.reduce((last, trace) => Math.max(last, resultOf(trace)), 0)),
  );
  return memory.get<Sighting>(`result ${first}`);
}

function readPage(memory: Reader, index: number): Page {
  const bytes = Buffer.from(memory.get<string>(`sightings ${index}`) ?? '', 'base64');
  return new Float64Array(new Uint8Array(bytes).buffer);
}

function extendPage(memory: Memory, index: number, page: Page, more: Page): void {
  const bytes = Buffer.concat([Buffer.from(page.buffer), Buffer.from(more.buffer)]);
  memory.set(`sightings ${index}`, bytes.toString('base64'));
}
