import { expect, test } from 'vitest';
import { hashJson } from '../../src/wire/hash.js';
import { parseJson } from '../../src/wire/parse-json.js';
import matchVectors from '../cases/match-vectors.json' with { type: 'json' };
import policyCases from '../cases/policy-cases.json' with { type: 'json' };
import { decideCall, policyFrom, verdictFor } from './verdict-for.js';

/** The cases take `{a,b}` for plain text, as Go does. A config must escape it, so that no set passes for one. */
const escaped = (text) => text.replace(/\{(?=\w+,\w+\})/g, '\\\\{');

test.each(policyCases)('$name', ({ policy, tool, args_json, definition, spent, calls, ...expected }) => {
  const totals = new Map(Object.entries(spent ?? {}).map(([key, total]) => [`args.${key}`, total]));
  if (calls) totals.set('calls', String(calls));
  const sent = parseJson(JSON.stringify(definition ?? {}));
  const call = { tool, args: parseJson(args_json), definitionHash: sent.size ? hashJson(sent) : undefined };

  const { decision, rule } = decideCall(policyFrom(escaped(policy)), call, {
    usedOf: ({ counter }) => totals.get(counter) ?? '0',
  });

  expect({ decision, rule }).toEqual({ decision: expected.expect, rule: expected.rule });
});

test.each(matchVectors)('$kind $pattern on $value is $result', ({ kind, pattern, value, result }) => {
  const rules = `- {name: t, args: {v: {${kind}: ${kind === 'glob' ? escaped(JSON.stringify(pattern)) : JSON.stringify(pattern)}}}}`;
  if (result === 'invalid') expect(() => policyFrom(rules)).toThrow(`is not a valid ${kind}`);
  else expect(verdictFor(rules, JSON.stringify({ v: value })).decision).toBe(result ? 'allow' : 'ask');
});
