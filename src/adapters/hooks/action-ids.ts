import { randomUUID } from 'node:crypto';
import { mkdirSync, readdirSync, rmSync, unlinkSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import { sha256 } from '@noble/hashes/sha2';
import { SallyportError } from '../../wire/errors.js';
import { canonicalJson } from '../../wire/write-json.js';
import type { ToolCall } from './events.js';

// A call and its result reach two processes. The host's call id links them. Where there is none,
// the first leaves an empty file named `<time> <call> <action id>` for the second.

/** A call that the user refuses in the host never has a result, so old notes must be cleared away. */
const NOTE_LIFETIME_MS = 24 * 60 * 60_000;

export function newActionId({ session, callId }: ToolCall): string {
  return `hook-${callId ? digest([session, callId]) : randomUUID()}`;
}

/** `call` has the arguments that the tool will run with. */
export function rememberAction(call: ToolCall, actionId: string): void {
  if (call.callId) return;
  const folder = notesFolder();
  for (const note of readdirSync(folder)) {
    if (Number.parseInt(note, 10) < Date.now() - NOTE_LIFETIME_MS)
      rmSync(join(folder, note), { force: true });
  }
  writeFileSync(join(folder, `${Date.now()} ${keyOf(call)} ${actionId}`), '');
}

export function recallAction(call: ToolCall): string {
  if (call.callId) return newActionId(call);
  const folder = notesFolder();
  const key = keyOf(call);
  for (const note of readdirSync(folder).sort().reverse()) {
    const [, noted, actionId] = note.split(' ');
    if (noted === key && actionId && claim(join(folder, note))) return actionId;
  }
  throw new SallyportError('not_found', 'the gate gave no permit for this call');
}

/** Removes a note. If two identical calls end together, only one of them succeeds. */
function claim(file: string): boolean {
  try {
    unlinkSync(file);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return false;
    throw error;
  }
}

function notesFolder(): string {
  const base = process.env.XDG_STATE_HOME ?? '';
  const folder = join(isAbsolute(base) ? base : join(homedir(), '.local/state'), 'sallyport/calls');
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return folder;
}

function keyOf({ session, tool, args }: ToolCall): string {
  return digest([session, tool, canonicalJson(args)]);
}

/** Hashes in JavaScript, because loading `node:crypto` takes far longer than hashing a few ids. */
function digest(parts: string[]): string {
  return Buffer.from(sha256(Buffer.from(JSON.stringify(parts)))).toString('hex', 0, 16);
}
