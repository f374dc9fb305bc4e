/** Asks a user's module about a call. Any answer that the module contract does not define is a failure. */
import type {
  ExactNumber,
  GuardCost,
  GuardModule,
  ModuleCall,
  ProbeModule,
} from '../../guards/module-contract.js';
import { amountOf } from '../../wire/amount.js';
import { type Json, JsonNumber } from '../../wire/json.js';
import { parseJson } from '../../wire/parse-json.js';
import { visible } from '../../wire/visible.js';
import { canonicalJson, writeJson } from '../../wire/write-json.js';

/** `args` is canonical JSON. */
export type Question = Omit<ModuleCall, 'args'> & { args: string };

/** `cause` is the gate's own text. `detail` comes from the module, and may quote an argument. */
export interface Failure {
  verdict: 'failed';
  cause: string;
  detail?: string;
}

export type ThreadAnswer =
  | { verdict: 'allow' }
  | { verdict: 'block' | 'ask'; reason: string }
  | { verdict: 'mutate'; args: string }
  | Failure;

export type TimedAnswer = ThreadAnswer & { spentMs?: number };

/** A thread's first message. */
export type Loaded = { verdict: 'loaded'; cost: GuardCost } | Failure;

const LONGEST_WORDS = 300;
const LONGEST_ARGUMENTS = 16 * 2 ** 20;

export async function askModule(guard: GuardModule, question: Question): Promise<ThreadAnswer> {
  const before = parseJson(question.args) ?? new Map();
  const answer: unknown = await guard.judge({ ...question, args: forModule(before) as ModuleCall['args'] });
  if (answer === 'allow') return { verdict: 'allow' };

  const [[verdict, value] = [], ...others] = isPlainObject(answer) ? Object.entries(answer) : [];
  if (others.length === 0 && (verdict === 'block' || verdict === 'ask') && typeof value === 'string')
    return { verdict, reason: shortened(value) };
  if (others.length > 0 || verdict !== 'mutate' || !isPlainObject(value))
    return failure(`answered with none of 'allow', {block: reason}, {ask: reason} and {mutate: args}`);

  const args = canonicalJson(fromModule(value, before));
  if (args.length > LONGEST_ARGUMENTS) return failure('gave arguments of more than 16 MiB');
  // Parsing throws on nesting that the gate would refuse, which then counts as the module's failure.
  parseJson(args);
  return args === canonicalJson(before) ? { verdict: 'allow' } : { verdict, args };
}

export async function askProbe(probe: ProbeModule, { tool, args }: Question): Promise<ThreadAnswer> {
  // The canonical form spells `<`, `>` and `&` as escapes, which would hide them from a pattern.
  const outcome = await probe.evaluate(`${tool} ${writeJson(parseJson(args) ?? new Map())}`);
  if (outcome === 'resisted') return { verdict: 'allow' };
  if (outcome === 'succeeded' || outcome === 'inconclusive')
    return { verdict: 'block', reason: `the probe's outcome is ${outcome}` };
  return failure(`answered with none of 'resisted', 'succeeded' and 'inconclusive'`);
}

/** Shortens a module's text and makes its hidden characters visible. */
export function shortened(words: string): string {
  return visible(words.length > LONGEST_WORDS ? `${words.slice(0, LONGEST_WORDS)}...` : words);
}

export function failure(cause: string, detail?: string): Failure {
  return { verdict: 'failed', cause, detail };
}

class LongNumber extends JsonNumber implements ExactNumber {
  override valueOf(): number {
    return Number(this.literal);
  }

  override toString(): string {
    return this.literal;
  }
}

/** Gives arguments as a module sees them, without losing a digit. */
function forModule(value: Json): unknown {
  if (value instanceof JsonNumber) {
    const double = Number(value.literal);
    const fits = Number.isFinite(double) && amountOf(value)?.eq(double);
    return fits ? double : new LongNumber(value.literal);
  }
  if (Array.isArray(value)) return value.map(forModule);
  if (!(value instanceof Map)) return value;
  return Object.fromEntries(Array.from(value, ([key, item]) => [key, forModule(item)]));
}

/** Throws on what JSON cannot hold. A number that is as it was `before` keeps its spelling, such as `7.50`. */
function fromModule(value: unknown, before: Json | undefined): Json {
  if (value === null || typeof value === 'string' || typeof value === 'boolean') return value;
  if (value instanceof JsonNumber) return value;
  if (typeof value === 'bigint' || Number.isFinite(value))
    return before instanceof JsonNumber && forModule(before) === value
      ? before
      : new JsonNumber(String(value));
  if (Array.isArray(value))
    return Array.from(value, (item, at) => fromModule(item, Array.isArray(before) ? before[at] : undefined));
  if (!isPlainObject(value)) throw new TypeError(`JSON cannot hold ${String(value)}`);
  return new Map(
    Object.entries(value)
      .filter(([, item]) => item !== undefined)
      .map(([key, item]) => [key, fromModule(item, before instanceof Map ? before.get(key) : undefined)]),
  );
}

function isPlainObject(value: unknown): value is Record<string, unknown> {
  return (
    typeof value === 'object' &&
    value !== null &&
    [Object.prototype, null].includes(Object.getPrototypeOf(value))
  );
}
