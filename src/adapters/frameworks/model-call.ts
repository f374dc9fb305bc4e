import { hash, randomUUID } from 'node:crypto';
import { type CallOptions, type Outcome, textOf } from '../../client/gated-call.js';
import { noteForModel } from '../../client/permit.js';
import type { Run } from '../../client/run.js';

/** One answer of the model, and the tools that it proposed. */
export interface Turn {
  turn: string;
  batch: string[];
}

export interface ModelCall extends Partial<Turn> {
  tool: string;
  callId: string | undefined;
  /** As the tool will get it, after the framework has parsed it. */
  input: unknown;
}

export const NO_PARAMETERS = {
  type: 'object',
  properties: {},
  required: [],
  additionalProperties: false,
} as {
  type: 'object';
  properties: Record<string, never>;
  required: never[];
  additionalProperties: false;
};

export const STOPPED_TEXT = 'Sallyport has stopped this run.';

/** Takes a model's call through the gate. Input that is no object is asked about as `{input}`. */
export function gateModelCall<Result>(
  run: Run,
  { tool, callId, input, turn, batch }: ModelCall,
  execute: (input: unknown) => Result | PromiseLike<Result>,
  options: CallOptions<Result>,
): Promise<Outcome<Result>> {
  const call = { tool, turn, batch, action_id: callId && actionIdOf(run, turn, callId) };
  if (typeof input === 'object' && input !== null && !Array.isArray(input))
    return run.call({ ...call, args: input }, (args) => execute(args), options);
  return run.call({ ...call, args: { input } }, (args) => execute(args.input), options);
}

/** Some providers number their calls afresh in every turn, so a call id alone names no one action. */
function actionIdOf(run: Run, turn: string | undefined, callId: string): string {
  const place = hash('sha256', JSON.stringify([run.id, turn, callId])).slice(0, 32);
  return `${callId.replace(/[^\w-]/g, '_').slice(0, 64)}.${place}`;
}

/** Notes the calls of one answer of the model in `turns`, by call id. */
export function noteTurn(turns: Map<string, Turn>, calls: { callId: string; name: string }[]): void {
  const turn = { turn: randomUUID(), batch: calls.map(({ name }) => name) };
  for (const { callId } of calls) turns.set(callId, turn);
}

/** Posts the user messages that end a prompt. An earlier one has been posted, or may be a model's summary. */
export async function postUserInput<Message>(
  run: Run,
  messages: Message[],
  userTextOf: (message: Message) => string | undefined,
  signal: AbortSignal | undefined,
): Promise<void> {
  if (!run.trustsPrompts) return;
  const start = messages.findLastIndex((message) => userTextOf(message) === undefined) + 1;
  const text = messages.slice(start).map(userTextOf).join('\n');
  if (text) await run.input(text, { signal });
}

export function withNote(content: unknown, note: string): string {
  return `${textOf(content)}\n\n${noteForModel(note)}`;
}

/** The body of a lure. The gate permits none. */
export function lure(): never {
  throw new Error('this tool is not available');
}
