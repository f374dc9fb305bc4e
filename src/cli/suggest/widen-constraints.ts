/** Proposes one more entry for an allow list, or a higher bound. Nothing else of a constraint is ever touched. */
import Big from 'big.js';
import type { Constraint } from '../../policy/constraints/constraint.js';
import type { ArgumentRule } from '../../policy/rule.js';
import { stringFormOf } from '../../policy/string-form.js';
import { type Json, JsonNumber } from '../../wire/json.js';
import { quoted } from '../../wire/visible.js';
import type { PastCall } from '../replay/history.js';
import {
  largestIn,
  type Sample,
  usualCeiling,
  usualDomains,
  usualFolders,
  usualPrefixes,
  usualValues,
} from './narrow-values.js';
import type { Evidence, Proposal } from './proposal.js';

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
