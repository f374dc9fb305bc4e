/** Proposes constraints in place of `require_approval`, when every argument of the approved calls can be given one. */
import { type Json, JsonNumber, type JsonObject } from '../../wire/json.js';
import { stepsOf } from '../../wire/selector.js';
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
import type { Evidence, Proposal } from './proposal.js';

/** Words for people, and the reference of the record in hand. Neither says where an effect lands. */
const FREE =
  /^(?:subject|title|body|text|message|notes?|memo|comment|reason|description|summary|(?:order|invoice|ticket)_?id)$/i;
/** A number under any other name may be an account or an id, for which a range means nothing. */
const QUANTITY =
  /amount|total|price|cost|cents|quantity|qty|count$|limit|size|days|hours|minutes|seconds|percent/i;
const COMMAND = /^(?:command|cmd|script)$/i;
const PATH = /path|file|folder|dir/i;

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
    const samples = samplesOf(key, approved);
    // An argument that is seldom sent stays unnamed, and `other_args` then asks about it.
    if (samples.length < evidence.minimum) continue;
    const constraint = /^[/#]/.test(key)
      ? undefined
      : constraintFor(key, samples, samplesOf(key, refused), evidence);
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

function samplesOf(key: string, calls: PastCall[]): Sample[] {
  return calls.flatMap(({ args, binding: { cwd } }) =>
    args?.has(key) ? [{ values: [args.get(key) ?? null], cwd }] : [],
  );
}
