import type { Json, JsonObject } from '../../wire/json.js';

export interface PromptEvent {
  kind: 'prompt';
  session: string;
  /** The user's own words. */
  text: string;
  /** Present if the model is given anything more, and empty if the hook is not shown it. */
  untrustedText?: string;
}

export interface ToolCall {
  session: string;
  /** Absent where the host gives its calls no id. */
  callId?: string;
  tool: string;
  server?: string;
  args: JsonObject;
  cwd?: string;
}

export interface CallEvent extends ToolCall {
  kind: 'call';
}

export interface ResultEvent extends ToolCall {
  kind: 'result';
  content: Json;
  isError: boolean;
}

export type HookEvent = PromptEvent | CallEvent | ResultEvent;

export interface Allowance {
  /** A person has just approved this very call. */
  isApproved: boolean;
  rewritten?: JsonObject;
}

export interface Objection {
  reason: string;
  /** The agent's loop must stop. */
  terminates?: boolean;
  /** What the model may see in place of a result. Without it, only the reason. */
  redacted?: Json;
}

/** How one coding agent words its events, and the replies that it obeys. A reply is printed as JSON. */
export interface Host {
  events: Record<string, (payload: JsonObject) => HookEvent>;
  /** Lets a prompt through. */
  proceed: object;
  refusePrompt(objection: Objection): object;
  /** Nothing, if the host cannot be made to run the rewritten arguments. */
  allowCall(allowance: Allowance, call: CallEvent): object | undefined;
  refuseCall(objection: Objection): object;
  replaceResult(objection: Objection, result: ResultEvent): object;
}
