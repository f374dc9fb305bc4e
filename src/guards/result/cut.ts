import { type Json, JsonNumber } from '../../wire/json.js';
import { writeJson } from '../../wire/write-json.js';
import { EMBEDDING_DEPTH, embeddedJson } from '../text/strings.js';

/** Any value can be cut to this. */
export const LEAST_LENGTH = 8;
/** A member is dropped rather than cut to less than this share of its container's room. */
const LEAST_SHARE = 1 / 4;

interface Member {
  key: string | undefined;
  value: Json;
  length: number;
}

/** The length in UTF-16 units of text as it stands, or of anything else as compact JSON. */
export function lengthOf(content: Json): number {
  return typeof content === 'string' ? content.length : writtenLength(content, Number.POSITIVE_INFINITY);
}

/** Content that is longer than `room`, cut to fit it, notes included. JSON stays JSON, also in a string. */
export function cutTo(content: Json, room: number): Json {
  return typeof content === 'string' ? textCutter(content, 0)(room) : fit(content, room, 0);
}

/** Stops counting once past `most`. */
function writtenLength(value: Json, most: number): number {
  if (typeof value === 'string' && value.length > most) return value.length;
  if (!Array.isArray(value) && !(value instanceof Map)) return writeJson(value).length;
  let length = 1;
  for (const [key, item] of value.entries()) {
    length += overheadOf(key) + writtenLength(item, most - length);
    if (length > most) break;
  }
  return Math.max(length, 2);
}

/** The key, colon and comma that go with a member. */
function overheadOf(key: string | number): number {
  return typeof key === 'string' ? JSON.stringify(key).length + 2 : 1;
}

function fit(value: Json, room: number, depth: number): Json {
  if (writtenLength(value, room) <= room) return value;
  if (Array.isArray(value) || value instanceof Map) return fitMembers(value, room, depth);
  const cut = textCutter(value instanceof JsonNumber ? value.literal : String(value), depth);
  // Escapes make a string longer when written, by an amount that depends on where it is cut.
  for (let length = room - 2; ; ) {
    const text = cut(length);
    const written = JSON.stringify(text).length;
    if (written <= room) return text;
    length = Math.floor((Math.min(length, text.length) * room) / written) - 1;
  }
}

function textCutter(text: string, depth: number): (room: number) => string {
  const json = depth < EMBEDDING_DEPTH ? embeddedJson(text) : undefined;
  return (room) => {
    if (json) return writeJson(fit(json, Math.max(room, 2), depth + 1));
    const note = (count: number): string => `… [${count} more characters cut]`;
    const hasNote = room >= 2 * note(text.length).length;
    const end = Math.max(0, room - (hasNote ? note(text.length).length : 1));
    const kept = text.slice(0, end).replace(/[\ud800-\udbff]$/, '');
    return kept + (hasNote ? note(text.length - kept.length) : '…');
  };
}

/** Keeps the first members. The short ones stay whole, and the long ones share the room that is left. */
function fitMembers(container: Json[] | Map<string, Json>, room: number, depth: number): Json {
  const count = Array.isArray(container) ? container.length : container.size;
  const note = (dropped: number): string => `[${dropped} more cut]`;
  const noteLength = overheadOf('…') + note(count).length + 2;
  const hasNote = room > noteLength;
  const least = Math.max(LEAST_LENGTH, Math.floor(room * LEAST_SHARE));

  let spare = room - 1 - (hasNote ? noteLength : 0);
  const kept: Member[] = [];
  for (const [key, value] of container.entries()) {
    const overhead = overheadOf(key);
    const length = writtenLength(value, room);
    if (overhead + Math.min(length, least) > spare) break;
    spare -= overhead + Math.min(length, least);
    kept.push({ key: typeof key === 'string' ? key : undefined, value, length });
  }

  const long = kept.filter(({ length }) => length > least).sort((left, right) => left.length - right.length);
  for (const [index, member] of long.entries()) {
    const extra = Math.min(member.length - least, Math.floor(spare / (long.length - index)));
    member.value = fit(member.value, least + extra, depth);
    spare -= extra;
  }

  const entries = kept.map(({ key = '', value }): [string, Json] => [key, value]);
  if (hasNote && kept.length < count) entries.push(['…', note(count - kept.length)]);
  return Array.isArray(container) ? entries.map(([, value]) => value) : new Map(entries);
}
