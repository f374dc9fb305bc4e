/** The shape of contracts, which a file, the config and the builder share. */

import { Type } from '@sinclair/typebox';
import { type Complaint, checked, mapping, tagged, VARIANT } from '../../wire/fields.js';
import type { Json } from '../../wire/json.js';
import type { GuardKind } from '../guard.js';
import {
  deniedKeywords,
  pathContainment,
  recipientDomainAllowList,
  shellMetacharDeny,
} from './argument-predicates.js';
import { piiScan } from './pii-scan.js';
import { listOf, spelled, toolName, word } from './predicate.js';
import { forbiddenIfPrecededBy, maxDistinctValues } from './run-predicates.js';

/** Every `kind` of predicate. */
export const PREDICATES = {
  piiScan,
  deniedKeywords,
  recipientDomainAllowList,
  shellMetacharDeny,
  pathContainment,
  maxDistinctValues,
  forbiddenIfPrecededBy,
} satisfies Record<string, GuardKind>;

/** The options of its kind stand beside these keys. */
export interface Predicate {
  kind: keyof typeof PREDICATES;
  argument?: string;
}

export interface Contract {
  tool: string;
  predicates: Predicate[];
}

/** A complaint with the code that it has in a contracts file. */
export interface CodedComplaint extends Complaint {
  code?: string;
}

const KINDS = Object.keys(PREDICATES);
const VARIANTS = Object.fromEntries(
  Object.entries(PREDICATES).map(([kind, { options, description }]) => [
    kind,
    mapping({ kind: word([kind]), ...options.properties }, { description }),
  ]),
);

// `tagged` knows only words in lower case.
const PredicateSchema = Type.Unsafe<Predicate>({
  ...tagged('kind', VARIANTS),
  properties: { kind: word(KINDS) },
  [VARIANT]: (typed: Json) => VARIANTS[(typed instanceof Map && spelled(KINDS, typed.get('kind'))) || ''],
});

const ContractSchema = mapping({
  tool: toolName('The tool, by name or glob. Letter case is ignored.'),
  predicates: checked(
    Type.Array(PredicateSchema, { minItems: 1, maxItems: 64, description: 'All of them must hold.' }),
    (predicates) =>
      repeatsIn(predicates.map(({ kind, argument }) => `${kind} ${argument ?? ''}`)).map(
        (index): CodedComplaint => ({
          at: [index],
          code: 'duplicate_predicate',
          message: 'is a duplicate: an earlier predicate has the same kind and argument',
        }),
      ),
  ),
});

export const ContractListSchema = checked(listOf(ContractSchema, 'One contract a tool.'), (contracts) =>
  repeatsIn(contracts.map(({ tool }) => tool.toLowerCase())).map(
    (index): CodedComplaint => ({
      at: [index, 'tool'],
      code: 'duplicate_tool',
      message: 'is a duplicate: an earlier contract has the same',
    }),
  ),
);

function repeatsIn(keys: string[]): number[] {
  return keys.flatMap((key, index) => (keys.indexOf(key) < index ? [index] : []));
}
