/** Proposes edits of a rule that would have saved prompts which humans approved. */
import Big from 'big.js';
import type { Constraint } from '../../policy/constraints/constraint.js';
import { stringFormOf } from '../../policy/constraints/matching.js';
import type { ArgumentRule, Rule } from '../../policy/rule.js';
import { type Json, JsonNumber, type JsonObject } from '../../wire/json.js';
import { stepsOf } from '../../wire/selector.js';
import { quoted } from '../../wire/visible.js';
import type { PastCall } from '../replay/history.js';
import type { Edit } from './edits.js';
import {
  largestIn,
  type Sample,
  usualCeiling,
  usualDomains,
  usualFolders,
  usualPrefixes,
  usualValues,
} from './narrow-values.js';

/** One change to one rule, not yet proved. */
export interface Proposal {
  /** The rule's `name` or `match`. */
  tool: string;
  change: string;
  /** The paths of these edits start at the rule. */
  edits: Edit[];
}

/** The prompts that one rule raises under the present policy, by what humans did about them. */
export interface Evidence {
  rule: Rule;
  /** The approved calls that only `check` held, and the refused or unanswered ones that it held at all. */
  heldBy(check: string): { approved: PastCall[]; refused: PastCall[] };
  minimum: number;
  /** The gate's own files, which no folder may take in. */
  guarded: string[];
}

/** Proposes one more entry for an allow list, or a higher bound. It touches nothing else of a constraint. */
export function* widenConstraints(evidence: Evidence): Iterable<Proposal> {
  for (const argument of evidence.rule.args) {
    const constraint = evidence.rule.config.args?.[argument.key];
    if (!constraint) continue;
    yield* raiseBound(evidence, argument, constraint, 'review_above');
    yield* raiseBound(evidence, argument, constraint, 'max');
    yield* extendLists(evidence, argument, constraint);
  }
}

function* raiseBound(
  { rule, heldBy, minimum }: Evidence,
  argument: ArgumentRule,
  constraint: Constraint,
  bound: 'max' | 'review_above',
): Iterable<Proposal> {
  const { key, name } = argument;
  const present = constraint[bound];
  if (present === undefined) return;
  const { approved, refused } = heldBy(bound === 'max' ? name : `review_above.${key}`);
  if (approved.length < minimum) return;
  const above = (calls: PastCall[]): Sample[] =>
    samplesOf(argument, calls).filter((sample) => largestIn(sample)?.gt(present));
  const limits = above(refused).flatMap((sample) => largestIn(sample) ?? []);
  if (bound === 'review_above' && constraint.max !== undefined) limits.push(new Big(constraint.max));
  const raised = usualCeiling(above(approved), limits)?.toFixed();
  if (raised === undefined) return;
  yield {
    tool: rule.key,
    change: `raise ${bound} of ${key} from ${present} to ${raised}`,
    edits: [{ path: ['args', key, bound], set: new JsonNumber(raised) }],
  };
}

function* extendLists(
  { rule, heldBy, minimum, guarded }: Evidence,
  argument: ArgumentRule,
  constraint: Constraint,
): Iterable<Proposal> {
  const { key, name } = argument;
  const { one_of, recipients, path, shell } = constraint;
  const samples = samplesOf(argument, heldBy(name).approved);
  const additions = (list: string[], present: string[], entries: Json[]): Proposal[] =>
    entries
      .filter((entry) => !present.includes(stringFormOf(entry)))
      .map((entry) => ({
        tool: rule.key,
        change: `add ${quoted(stringFormOf(entry))} to ${list.join('.')} of ${key}`,
        edits: [{ path: ['args', key, ...list], append: entry }],
      }));
  if (one_of) yield* additions(['one_of'], one_of, usualValues(samples, minimum));
  if (recipients)
    yield* additions(['recipients', 'domains'], recipients.domains, usualDomains(samples, minimum));
  if (path?.under)
    yield* additions(['path', 'under'], path.under, usualFolders(samples, minimum, path.under, guarded));
  if (shell?.allow) yield* additions(['shell', 'allow'], shell.allow, usualPrefixes(samples, minimum));
}

function samplesOf({ select }: ArgumentRule, calls: PastCall[]): Sample[] {
  return calls.map(({ args, binding: { cwd } }) => ({ values: select(args).values, cwd }));
}

/** These arguments hold prose or a record's reference. They do not say where an effect lands, so any value may pass. */
const FREE =
  /^(?:subject|title|body|text|message|notes?|memo|comment|reason|description|summary|(?:order|invoice|ticket)_?id)$/i;
/** Only these arguments get a range. A number under another name may be an account or an id. */
const QUANTITY =
  /amount|total|price|cost|cents|quantity|qty|count$|limit|size|days|hours|minutes|seconds|percent/i;
const COMMAND = /^(?:command|cmd|script)$/i;
const PATH = /path|file|folder|dir/i;

/** Proposes constraints in place of `require_approval`, if every argument of the approved calls can be given one. */
export function* replaceApproval(evidence: Evidence): Iterable<Proposal> {
  const { config, key: tool } = evidence.rule;
  // A pattern covers tools that nobody has seen, and `on_mismatch: deny` would refuse what a human now decides.
  if (!config.require_approval || config.risk === 'high' || config.match || config.on_mismatch === 'deny')
    return;
  const { approved, refused } = evidence.heldBy('require_approval');
  const named = new Set(Object.keys(config.args ?? {}).map((key) => stepsOf(key)[0]));
  const keys = [...new Set(approved.flatMap(({ args }) => [...(args?.keys() ?? [])]))].filter(
    (key) => !named.has(key),
  );
  const constraints = new Map<string, JsonObject>();
  for (const key of keys) {
    const samples = samplesOfKey(key, approved);
    // An argument that is seldom sent stays unnamed, and `other_args` then asks about it.
    if (samples.length < evidence.minimum) continue;
    const constraint = /^[/#]/.test(key)
      ? undefined
      : constraintFor(key, samples, samplesOfKey(key, refused), evidence);
    if (!constraint) return;
    constraints.set(key, samples.length < approved.length ? constraint.set('optional', true) : constraint);
  }
  if ([...constraints.values()].every((constraint) => constraint.has('any'))) return;

  const additions = [...constraints].map(([key, set]): Edit => ({ path: ['args', key], set }));
  yield {
    tool,
    change: `replace require_approval by constraints on ${[...constraints.keys()].join(', ')}`,
    edits: [{ path: ['require_approval'], set: false }, ...additions, { path: ['other_args'], set: 'deny' }],
  };
}

function constraintFor(
  key: string,
  samples: Sample[],
  refused: Sample[],
  { minimum, guarded }: Evidence,
): JsonObject | undefined {
  if (FREE.test(key)) return new Map([['any', true]]);
  if (COMMAND.test(key)) return listing(['shell', 'allow'], usualPrefixes(samples, minimum));
  if (PATH.test(key)) return listing(['path', 'under'], usualFolders(samples, minimum, [], guarded));
  if (QUANTITY.test(key) && samples.every(largestIn)) return range(samples, refused);
  return (
    listing(['recipients', 'domains'], usualDomains(samples, minimum)) ??
    listing(['one_of'], usualValues(samples, minimum))
  );
}

function range(samples: Sample[], refused: Sample[]): JsonObject | undefined {
  const ceiling = usualCeiling(
    samples,
    refused.flatMap((sample) => largestIn(sample) ?? []).filter((amount) => amount.gte(0)),
  );
  if (!ceiling?.gt(0)) return undefined;
  return new Map([
    ['min', new JsonNumber('0')],
    ['max', new JsonNumber(ceiling.toFixed())],
  ]);
}

function listing([outer, inner]: [string, string?], entries: Json[]): JsonObject | undefined {
  if (entries.length === 0) return undefined;
  return new Map<string, Json>([[outer, inner ? new Map([[inner, entries]]) : entries]]);
}

function samplesOfKey(key: string, calls: PastCall[]): Sample[] {
  return calls.flatMap(({ args, binding: { cwd } }) =>
    args?.has(key) ? [{ values: [args.get(key) ?? null], cwd }] : [],
  );
}
