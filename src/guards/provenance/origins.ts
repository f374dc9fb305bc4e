/** Which values have an origin in a run, and which the agent brought up itself and so can gain none. */
import { addFingerprints, fillOf, fingerprintOf, fingerprintsIn, union } from '../fingerprint-set.js';
import type { Memory } from '../guard.js';
import { holdsValue, type TextTraces, tracesIn, tracesOf } from './traces.js';
import { ANY_OPAQUE, isOpaque, type Value } from './values.js';

type Reader = Pick<Memory, 'get'>;

const MOST_SENT_TRACES = 65_536;
const MOST_SENT_CHARACTERS = 1024 * 1024;
const LONGEST_PIECE = 256;

/** The values of a trusted result. The traces of the value `keys[n]` end at `ends[n]`. */
interface Candidates {
  keys: Float64Array;
  ends: Uint32Array;
  traces: Float64Array;
}

/** What the agent put into a call. A part with `originKeys` is one destination. */
type Sent = (TextTraces & { originKeys?: number[] })[];

/** The fingerprints of which any one gives the value an origin. */
export function originKeysOf(value: Value): number[] {
  return [value, ...(isOpaque(value.kind) ? [{ ...value, kind: ANY_OPAQUE }] : [])].map(keyOf);
}

export function originsIn(memory: Reader): (originKeys: number[]) => boolean {
  const has = fingerprintsIn(reading(memory, 'origins'));
  return (originKeys) => originKeys.some(has);
}

export function keysOf(values: Value[]): Float64Array {
  return Float64Array.from(values, keyOf);
}

export function noteOrigins(memory: Memory, keys: Float64Array): void {
  addFingerprints(writing(memory, 'origins'), keys);
}

export function readCandidates(values: Value[]): Candidates {
  const traces: number[] = [];
  const ends = Uint32Array.from(values, (value) => {
    for (const trace of tracesOf(value)) traces.push(trace);
    return traces.length;
  });
  return { keys: keysOf(values), ends, traces: Float64Array.from(traces) };
}

/** Gives an origin to those values of a result that the agent has not sent itself. */
export function noteCandidates(memory: Memory, { keys, ends, traces }: Candidates): void {
  if (keys.length === 0 || hasSentTooMuch(memory)) return;
  const wasSent = sentIn(memory);
  noteOrigins(
    memory,
    keys.filter((_, index) => !wasSent(traces.subarray(ends[index - 1] ?? 0, ends[index]))),
  );
}

export function readSent(texts: string[], destinations: Value[]): Sent {
  const written = new Set(destinations.map((destination) => destination.written));
  const rest = texts.filter((text) => !written.has(text));
  if (rest.reduce((sum, text) => sum + text.length, 0) > MOST_SENT_CHARACTERS)
    return [{ traces: new Float64Array(), isPartial: true }];
  // The texts are also read as one, because a tool may join what it was given in pieces.
  const joined = rest.filter((text) => text.length <= LONGEST_PIECE).join(' ');
  return [
    tracesIn([...rest, joined], MOST_SENT_TRACES),
    ...destinations.map((value) => ({
      originKeys: originKeysOf(value),
      ...tracesIn([value.written], MOST_SENT_TRACES),
    })),
  ];
}

/** A destination that has an origin is left out: sending file 13 says nothing about event 13. */
export function noteSent(memory: Memory, sent: Sent): void {
  const hasOrigin = originsIn(memory);
  const parts = sent.filter(({ originKeys = [] }) => !hasOrigin(originKeys));
  if (parts.some(({ isPartial }) => isPartial)) memory.set('sent too much', true);
  else addFingerprints(writing(memory, 'sent'), union(parts.map(({ traces }) => traces)));
}

/** Tells by a value's traces whether the agent has sent it. */
export function sentIn(memory: Reader): (traces: Float64Array) => boolean {
  const has = fingerprintsIn(reading(memory, 'sent'));
  return (traces) => holdsValue(traces, has);
}

/** Any value of a later result may then be the agent's own. */
function hasSentTooMuch(memory: Reader): boolean {
  return memory.get('sent too much') === true || fillOf(reading(memory, 'sent')) === 'full';
}

function keyOf({ kind, canonical }: Value): number {
  return fingerprintOf(`${kind} ${canonical}`);
}

function reading(memory: Reader, set: string): Reader {
  return { get: (key) => memory.get(`${set} ${key}`) };
}

function writing(memory: Memory, set: string): Memory {
  return { ...reading(memory, set), set: (key, value) => memory.set(`${set} ${key}`, value) };
}
