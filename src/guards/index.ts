/** The public entry `sallyport/guards`: a check that needs no gate, and the types of a user's own guard. */
import { SallyportError } from '../wire/errors.js';
import type { Json } from '../wire/json.js';
import { parseJson } from '../wire/parse-json.js';
import { writeJson } from '../wire/write-json.js';
import { judgeSink, MIN_LENGTH, readSink, readSource } from './call/taint.js';
import { addFingerprints } from './fingerprint-set.js';
import type { Memory } from './guard.js';
import { toolMatcher } from './tool-names.js';

export interface TaintQuestion {
  /** Names or globs of the tools whose results must not leak. */
  sources: string[];
  /** The tools that they must not reach. Default: all. */
  tools?: string[];
  /** The shortest value to track, from 4 to 32. Default: 8. */
  minLength?: number;
  /** The calls that have run. A source with no `result` counts as seen, content unknown. */
  history: { tool: string; result?: unknown }[];
  call: { tool: string; args: unknown };
}

export type TaintAnswer = { verdict: 'allow' } | { verdict: 'block'; reason: string };

/** The `taint` guard over a history that you supply. It keeps nothing between calls. */
export function checkTaint({
  sources,
  tools,
  minLength = MIN_LENGTH.default,
  history,
  call,
}: TaintQuestion): TaintAnswer {
  const { minimum, maximum } = MIN_LENGTH;
  if (!Number.isInteger(minLength) || minLength < minimum || minLength > maximum)
    throw new SallyportError('bad_input', `minLength must be a whole number from ${minimum} to ${maximum}`);
  const isSource = matcherOf('sources', sources);
  if (tools && !matcherOf('tools', tools)(call.tool)) return { verdict: 'allow' };

  const memory = new Map() as Memory;
  const unreported: string[] = [];
  for (const { tool, result } of history.filter((past) => isSource(past.tool))) {
    if (result === undefined) unreported.push(tool);
    else addFingerprints(memory, readSource(jsonOf(result), minLength));
  }
  const sink = readSink(jsonOf(call.args), minLength);
  const objection = sink && judgeSink({ memory, unreported, isForgotten: false }, sink, isSource);
  return objection ? { verdict: 'block', reason: objection.reason } : { verdict: 'allow' };
}

function matcherOf(option: string, names: string[]): (tool: string) => boolean {
  if (!Array.isArray(names) || names.length === 0)
    throw new SallyportError('bad_input', `${option} must be a list of at least one tool`);
  return toolMatcher(names);
}

function jsonOf(value: unknown): Json {
  return parseJson(writeJson(value));
}

export type { ExactNumber, GuardModule, ModuleAnswer, ModuleCall, ProbeModule } from './module-contract.js';
