import { setTimeout as sleep } from 'node:timers/promises';
import type { Answer } from '../wire/answer.js';
import { hashJson } from '../wire/hash.js';
import type { JsonObject } from '../wire/json.js';
import { LIMITS } from '../wire/limits.js';
import { visible } from '../wire/visible.js';
import {
  type Abortable,
  type ActionRef,
  type GateClient,
  newActionId,
  type ToolCall,
} from './gate-client.js';

/** Shorter than the idle limit of common proxies. */
const POLL_MS = 25_000;
/** A gate that is stopping answers every poll at once. */
const POLL_PAUSE_MS = 100;
/** How long after an abort the gate has to take the withdrawal. */
const GRACE_MS = 2000;
const REASON_LENGTH = 600;

export const STOP_FOR_MODEL = 'This run has been stopped. Make no further tool calls.';
const SPENT_FOR_MODEL =
  'An identical call may have run under that permit. Check its effect before you call again.';

export interface PermitOptions extends Abortable {
  /** The longest wait for a human. Default: until the action's deadline. */
  waitMs?: number;
  /** Reads the state of the target. Called before the ask, unless that has a `precondition`, and before the consume. */
  readPrecondition?: () => string | Promise<string>;
  /** Called once, if a human is asked. */
  onPending?: (answer: Answer) => void;
}

export interface Permitted extends ActionRef {
  status: 'permitted';
  /** If present, the tool must run with these. */
  rewrittenArgs?: JsonObject;
  executionGrant?: string;
  /** The approving operator's words to the agent. */
  note?: string;
}

interface Refused {
  status: 'refused';
  /** For the model: the reason, and the operator's note. */
  message: string;
  terminate: boolean;
  answer: Answer;
}

/** The approval stays open. The same call under the same `action_id` collects it. */
interface Pending extends ActionRef {
  status: 'pending';
}

export type PermitOutcome = Permitted | Refused | Pending;

/** Asks, waits and consumes. A failure or an abort is thrown, after the action has been revoked if it can be. */
export async function obtainPermit(
  client: GateClient,
  call: ToolCall,
  options: PermitOptions = {},
): Promise<PermitOutcome> {
  const { signal } = options;
  signal?.throwIfAborted();
  // An ask or a consume that was cut off at once could leave an action of which we know nothing.
  const late = new AbortController();
  const startGrace = (): void => void setTimeout(() => late.abort(signal?.reason), GRACE_MS).unref();
  signal?.addEventListener('abort', startGrace);
  try {
    return await obtain(client, call, options, late.signal);
  } finally {
    signal?.removeEventListener('abort', startGrace);
  }
}

async function obtain(
  client: GateClient,
  call: ToolCall,
  options: PermitOptions,
  lateSignal: AbortSignal,
): Promise<PermitOutcome> {
  const { signal, readPrecondition } = options;
  const ownId = call.action_id || newActionId();
  const precondition = call.precondition ?? (await readPrecondition?.());
  const asked = await client.ask(
    { ...call, action_id: ownId, precondition },
    { waitMs: 0, signal: lateSignal },
  );
  if (asked.decision === 'deny') return refusalOf(asked);

  const action = { actionId: asked.action_id ?? ownId, bindingHash: asked.binding_hash ?? '' };
  const withdraw = async (): Promise<void> => {
    // A duplicate that joined another call's prompt leaves it to that call.
    if (action.actionId !== ownId) return;
    // What cannot be revoked expires, and the first failure is the one to report.
    await client.revoke(action, { signal: AbortSignal.timeout(GRACE_MS) }).catch(() => undefined);
  };
  try {
    const decided = await awaitDecision(client, action, asked, options);
    signal?.throwIfAborted();
    if (decided.decision === 'pending') return { status: 'pending', ...action };
    if (decided.decision !== 'allow') return refusalOf(decided);

    const rewrittenArgs = asked.exactArgs;
    const claim = {
      precondition: readPrecondition ? await readPrecondition() : precondition,
      argsHash: rewrittenArgs && hashJson(rewrittenArgs),
    };
    signal?.throwIfAborted();
    const consumed = await client.consume(action, { ...claim, signal: lateSignal });
    if (consumed.permit !== 'execute') {
      if (consumed.state === 'allowed') await withdraw();
      return refusalOf(consumed);
    }
    if (signal?.aborted) {
      await client.complete(action, 'failed', { signal: lateSignal });
      signal.throwIfAborted();
    }
    const { execution_grant: executionGrant, note } = consumed;
    return { status: 'permitted', ...action, rewrittenArgs, executionGrant, note };
  } catch (error) {
    await withdraw();
    throw error;
  }
}

async function awaitDecision(
  client: GateClient,
  { actionId }: ActionRef,
  asked: Answer,
  { waitMs = Infinity, onPending, signal }: PermitOptions,
): Promise<Answer> {
  if (asked.decision !== 'pending') return asked;
  onPending?.(asked);
  const stopAtMs = performance.now() + waitMs;
  let answer = asked;
  while (answer.decision === 'pending') {
    const leftMs = stopAtMs - performance.now();
    if (leftMs <= 0) break;
    const pause = sleep(Math.min(leftMs, POLL_PAUSE_MS), undefined);
    answer = await client.poll(actionId, { waitMs: Math.min(leftMs, POLL_MS), signal });
    if (answer.decision === 'pending') await pause;
  }
  return answer;
}

function refusalOf(answer: Answer): Refused {
  const terminate = answer.terminate === true;
  const lines = [`Sallyport refused this call, so it did not run: ${bounded(answer.reason, REASON_LENGTH)}`];
  if (answer.state === 'consumed') lines.push(SPENT_FOR_MODEL);
  if (answer.note) lines.push(noteForModel(answer.note));
  if (terminate) lines.push(STOP_FOR_MODEL);
  return { status: 'refused', message: lines.join('\n'), terminate, answer };
}

export function noteForModel(note: string): string {
  return `The operator's note: ${bounded(note, LIMITS.noteLength)}`;
}

function bounded(text: string, length: number): string {
  return visible(text.length > length ? `${text.slice(0, length).toWellFormed()}...` : text);
}
