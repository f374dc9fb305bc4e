import type { ActionState, Binding } from '../wire/action.js';
import { SallyportError } from '../wire/errors.js';
import { unavailable } from './failures.js';
import type { StoredAction, Table, View } from './store.js';

/** An action as any database holds it: columns for what is searched, and JSON for the rest. */
export interface ActionRow {
  /** Its `action_id`. */
  key: string;
  /** Its place among all asks. A new row has none, since the database numbers it. */
  id?: number;
  state: ActionState;
  tool: string;
  askedAtMs: number;
  expiresAtMs: number;
  body: string;
  /** These two are written for listings to search, and never read. */
  agent?: string;
  runKey?: string | null;
}

export interface RecordRow {
  key: string;
  /** JSON. */
  value: string;
  parsed?: unknown;
  expiresAtMs: number | null;
}

type ActionBody = Omit<StoredAction, 'state' | 'askedAtMs'>;

/** What the actions of one run are found by. An action outside any run has none. */
export function runKeyOf({ caller, runId }: Pick<Binding, 'caller' | 'runId'>): string | null {
  return runId ? JSON.stringify([caller ?? null, runId]) : null;
}

export function rowOf(action: StoredAction, id: number | undefined): ActionRow {
  const { binding, state, askedAtMs, waiters, joinedRuns, setBackMs, scope, history } = action;
  const { actionId: key, tool, agent, expiresAtMs } = binding;
  return {
    key,
    id,
    agent,
    runKey: runKeyOf(binding),
    state,
    tool,
    askedAtMs,
    expiresAtMs,
    body: JSON.stringify({ binding, waiters, joinedRuns, setBackMs, scope, history }),
  };
}

/**
 * A damaged action comes back with no snapshot and no hashes. Its id stays taken and nothing can be
 * consumed from it, while the engine can still deny it, which takes it out of the sweeper's way.
 */
export function actionOf(row: ActionRow): StoredAction {
  return Object.assign(soundBody(row) ?? blankBody(row), { state: row.state, askedAtMs: row.askedAtMs });
}

/** A damaged total or freeze must never pass for an absent one. */
export function recordOf<Value>(table: Table<Value>, json: string): Value {
  const value = parse(json);
  if (value === undefined) throw unavailable(`a record of \`${table.name}\` is damaged`);
  return value as Value;
}

/** For the few readers to whom a damaged record is safely the same as none. The value must not be changed. */
export function getUnlessDamaged<Value>(view: View, table: Table<Value>, key: string): Value | undefined {
  try {
    return view.peek(table, key);
  } catch (error) {
    if (error instanceof SallyportError) return undefined;
    throw error;
  }
}

function soundBody(row: ActionRow): ActionBody | undefined {
  const body = parse(row.body) as Partial<ActionBody> | null | undefined;
  const isSound =
    body?.binding?.actionId === row.key &&
    body.binding.expiresAtMs === row.expiresAtMs &&
    typeof body.binding.tool === 'string' &&
    Number.isInteger(body.waiters) &&
    Array.isArray(body.history);
  return isSound ? (body as ActionBody) : undefined;
}

function blankBody({ key: actionId, tool, expiresAtMs }: ActionRow): ActionBody {
  const lost = { agent: '', runId: '', argsHash: '', policyHash: '', bindingHash: '' };
  return { binding: { actionId, tool, expiresAtMs, ...lost }, waiters: 0, history: [] };
}

/** The parser's own error quotes the text, so it is dropped. */
function parse(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}
