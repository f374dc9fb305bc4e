import { type Static, type TOptional, type TUnsafe, Type } from '@sinclair/typebox';
import { readText } from '../../policy/read-text.js';
import { conform } from '../../policy/yaml/conform.js';
import { formatProblem } from '../../policy/yaml/problem.js';
import { readYaml } from '../../policy/yaml/read-yaml.js';
import { SallyportError } from '../../wire/errors.js';
import {
  amount,
  checked,
  choice,
  dictionary,
  field,
  integer,
  mapping,
  name,
  text,
} from '../../wire/fields.js';
import { type JsonObject, toPlain } from '../../wire/json.js';

/** Kept as it was read, so that every number is spelled as it would be in a request. */
const exactObject = (): TOptional<TUnsafe<JsonObject | null>> =>
  Type.Optional(
    field<JsonObject | null>({ type: ['object', 'null'] }, (typed) =>
      typed instanceof Map ? typed : toPlain(typed),
    ),
  );

const Total = checked(amount({}), (total) =>
  total.startsWith('-') ? [{ message: 'must not be negative' }] : [],
);

const CaseSchema = mapping({
  name: Type.Optional(text({})),
  tool: name({}),
  args: exactObject(),
  definition: exactObject(),
  cwd: Type.Optional(text({})),
  caller: Type.Optional(name({})),
  spent: dictionary(Total, { default: {} }),
  calls: Type.Optional(integer({ minimum: 0 })),
  expect: Type.Optional(choice(['allow', 'deny', 'ask'], {})),
  rule: Type.Optional(text({})),
});

const ExpectingCaseSchema = { ...CaseSchema, required: ['tool', 'expect'] };

export type Case = Static<typeof CaseSchema> & { name: string };

/** Throws every error at once, as a usage error. */
export function readCases(file: string, { needsExpect }: { needsExpect: boolean }): Case[] {
  const schema = mapping(
    { cases: Type.Array(needsExpect ? ExpectingCaseSchema : CaseSchema, { default: [] }) },
    { default: {} },
  );
  const { value, problems } = conform(schema, readYaml(readText(file)));
  if (!value)
    throw new SallyportError('bad_input', problems.map((problem) => formatProblem(file, problem)).join('\n'));
  if (value.cases.length === 0) throw new SallyportError('bad_input', `${file} has no cases`);
  return value.cases.map((found, index) => ({ name: `case ${index + 1}`, ...found }));
}
