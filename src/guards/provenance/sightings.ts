/** The untrusted texts of a run, as a log. Every text adds to its end, and only a prompt reads it all. */
import type { Memory } from '../guard.js';
import { tracesIn, tracesOf } from './traces.js';
import type { Value } from './values.js';

export interface Sighting {
  /** Absent for text that came in the model's prompt. */
  tool?: string;
  atMs: number;
}

interface Entry extends Sighting {
  /** 32 bits of each, which is enough to explain a prompt. */
  traces: string;
}

interface Exposure {
  /** Some text was left out, so a value that is not found may still have been read. */
  isPartial: boolean;
  /** The page that takes the next entry. */
  page: number;
  size: number;
}

type Reader = Pick<Memory, 'get'>;

const MOST_TRACES_PER_RESULT = 16_384;
/** Sizes are counted in traces. */
const MOST_SIZE = 262_144;
const PAGE_SIZE = 1024;
const ENTRY_OVERHEAD = 16;

/** Nothing while the run has been given no untrusted text. */
export function exposureOf(memory: Reader): Exposure | undefined {
  return memory.get<Exposure>('exposure');
}

export function noteUntrusted(
  tool: string | undefined,
  texts: string[],
): (memory: Memory, atMs: number) => void {
  const found = tracesIn(texts, MOST_TRACES_PER_RESULT);
  // A prompt may also hold files and images that the gate is not shown.
  const isPartial = found.isPartial || tool === undefined;
  const traces = Buffer.from(Uint32Array.from(found.traces).buffer).toString('base64');

  return (memory, atMs) => {
    const before = exposureOf(memory) ?? { isPartial: false, page: 0, size: 0 };
    const size = before.size + found.traces.length + ENTRY_OVERHEAD;
    if (size > MOST_SIZE) return memory.set('exposure', { ...before, isPartial: true });
    memory.set(`sightings ${before.page}`, [...readPage(memory, before.page), { tool, atMs, traces }]);
    const isPageFull = Math.floor(size / PAGE_SIZE) > Math.floor(before.size / PAGE_SIZE);
    const page = before.page + (isPageFull ? 1 : 0);
    memory.set('exposure', { isPartial: before.isPartial || isPartial, page, size } satisfies Exposure);
  };
}

/** Finds the first text that held a value. */
export function sightingsIn(memory: Reader): (value: Value) => Sighting | undefined {
  const length = (exposureOf(memory)?.page ?? -1) + 1;
  const log = Array.from({ length }, (_, index) => readPage(memory, index))
    .flat()
    .map((entry) => ({
      ...entry,
      held: new Uint32Array(new Uint8Array(Buffer.from(entry.traces, 'base64')).buffer),
    }));
  return (value) => {
    const lists = tracesOf(value).map((traces) => Uint32Array.from(traces));
    return log.find(({ held }) => lists.some((list) => list.every((trace) => held.includes(trace))));
  };
}

function readPage(memory: Reader, index: number): Entry[] {
  return memory.get<Entry[]>(`sightings ${index}`) ?? [];
}
