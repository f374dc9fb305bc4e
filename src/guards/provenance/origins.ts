/** Which values have an origin in a run, and which the agent brought up itself and so can gain none. */
import { addFingerprints, fillOf, fingerprintOf, fingerprintsIn } from '../fingerprint-set.js';
import type { Memory } from '../guard.js';
import { tracesIn, tracesOf } from './traces.js';
import { ANY_OPAQUE, isOpaque, type Value } from './values.js';

type Reader = Pick<Memory, 'get'>;

const MOST_SENT_TRACES = 65_536;
const MOST_SENT_CHARACTERS = 1024 * 1024;
const LONGEST_PIECE = 256;

export function originsIn(memory: Reader): (value: Value) => boolean {
  const has = fingerprintsIn(reading(memory, 'origins'));
  return (value) => has(keyOf(value)) || (isOpaque(value.kind) && has(keyOf({ ...value, kind: ANY_OPAQUE })));
}

export function noteUserValues(values: Value[]): (memory: Memory) => void {
  const keys = values.map(keyOf);
  return (memory) => addFingerprints(writing(memory, 'origins'), keys);
}

export function noteResultValues(values: Value[]): (memory: Memory) => void {
  const candidates = values.map((value) => ({ key: keyOf(value), traces: tracesOf(value) }));
  return (memory) => {
    if (candidates.length === 0 || hasSentTooMuch(memory)) return;
    const wasSent = fingerprintsIn(reading(memory, 'sent'));
    const fresh = candidates.filter(({ traces }) => !traces.some((list) => list.every(wasSent)));
    addFingerprints(
      writing(memory, 'origins'),
      fresh.map(({ key }) => key),
    );
  };
}

/** A destination that has an origin is left out: sending file 13 says nothing about event 13. */
export function noteSent(texts: string[], destinations: Value[]): (memory: Memory) => void {
  const written = new Set(destinations.map((destination) => destination.written));
  const rest = texts.filter((text) => !written.has(text));
  if (rest.reduce((sum, text) => sum + text.length, 0) > MOST_SENT_CHARACTERS)
    return (memory) => memory.set('sent too much', true);
  // As one text too, because a tool may join what it was given in pieces.
  const joined = rest.filter((text) => text.length <= LONGEST_PIECE).join(' ');
  const general = tracesIn([...rest, joined], MOST_SENT_TRACES);
  const named = destinations.map((value) => ({ value, ...tracesIn([value.written], MOST_SENT_TRACES) }));
  return (memory) => {
    const hasOrigin = originsIn(memory);
    const sent = [general, ...named.filter(({ value }) => !hasOrigin(value))];
    if (sent.some(({ isPartial }) => isPartial)) return memory.set('sent too much', true);
    addFingerprints(
      writing(memory, 'sent'),
      sent.flatMap(({ traces }) => traces),
    );
  };
}

export function wasSentByAgent(memory: Reader, value: Value): boolean {
  const wasSent = fingerprintsIn(reading(memory, 'sent'));
  return tracesOf(value).some((list) => list.every(wasSent));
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
