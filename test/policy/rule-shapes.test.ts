import { describe, expect, test } from 'vitest';
import { policyFrom, verdictFor } from './verdict-for.js';

const stored = ({ reason, checks, rule }) => JSON.stringify([reason, checks, rule]);

test.for([
  ['- {risk: low}', 'needs `name` or `match`'],
  ['- {name: a, match: b}', 'cannot go with `name`'],
  ['- {match: "a["}', 'not a valid tool name or glob'],
  ['- {name: a}\n- {match: a}', 'share totals'],
  ['- {match: "a*"}\n- {match: "ab*"}', 'never applies'],
  ['- {name: t, args: {a: {any: false}}}', 'must be true'],
  ['- {name: t, args: {a: {any: true, max: 1}}}', 'another condition'],
  ['- {name: t, args: {/a/b*: {any: true}}}', 'JSON Pointer'],
])('%j is a config error', ([rules, message]) => {
  expect(() => policyFrom(rules)).toThrow(message);
});

test('an exact name wins, then the first pattern, whose tools share one key for totals', () => {
  const policy = policyFrom('- {match: "get_*"}\n- {match: "*_key"}\n- {name: get_secret}');
  const keys = ['get_secret', 'get_key', 'get_a', 'put_key', 'put'].map((tool) => policy.ruleFor(tool)?.key);
  expect(keys).toEqual(['get_secret', 'get_*', 'get_*', '*_key', undefined]);
});

test('other_args knows the first step of a pointer, and stores no key that the agent chose', () => {
  const rule = '- {name: t, other_args: deny, on_mismatch: deny, args: {a: {any: true}, /b~1c/*: {max: 1}}}';
  expect(verdictFor(rule, '{"a": null, "b/c": [1]}').decision).toBe('allow');
  const verdict = verdictFor(rule, '{"a": 1, "b/c": [1], "hunter2": 1}');
  expect(verdict).toMatchObject({ rule: 'other_args', liveReason: expect.stringContaining('hunter2') });
  expect(stored(verdict)).not.toContain('hunter2');
});

describe('pointers', () => {
  const rule = (constraint) => `- {name: t, args: {/lines/*/n: {${constraint}}}}`;

  test.for([
    ['[{"n": 1}, {"n": 5}]', 'allow', 'allow'],
    ['{"x": {"n": 1}}', 'allow', 'allow'],
    ['[{"n": 1}, {"n": 6}]', 'ask', 'ask'],
    ['[{}, {"n": 6}]', 'ask', 'ask'],
    ['[{"n": 1}, {}]', 'ask', 'allow'],
    ['[]', 'ask', 'allow'],
    ['null', 'ask', 'allow'],
    ['9', 'ask', 'ask'],
    ['{"n": 9}', 'ask', 'ask'],
    ['[[{"n": 9}]]', 'ask', 'ask'],
    ['[{"n": 6}, {"n": 1e999}]', 'deny', 'deny'],
  ])('lines of %s: %s, and when optional %s', ([lines, required, optional]) => {
    expect(verdictFor(rule('max: 5'), `{"lines": ${lines}}`).decision).toBe(required);
    expect(verdictFor(rule('max: 5, optional: true'), `{"lines": ${lines}}`).decision).toBe(optional);
  });

  test('a cap sums the items, and a threshold tests each', () => {
    const args = '{"lines": [{"n": 0.1}, {"n": 0.2}]}';
    expect(verdictFor(rule('max_per_day: 0.3, review_above: 0.2'), args)).toMatchObject({
      decision: 'allow',
      draws: [{ limit: { counter: 'args./lines/*/n' }, amount: '0.3' }],
    });
    expect(verdictFor(rule('max_per_day: 0.25'), args).grounds).toEqual(['cap']);
    expect(verdictFor(rule('review_above: 0.15'), args).grounds).toEqual(['review']);
  });

  test('a negative item neither lowers the sum nor hides the others', () => {
    const verdict = verdictFor(rule('max_per_day: 100'), '{"lines": [{"n": 90}, {"n": -80}]}');
    expect(verdict).toMatchObject({ decision: 'ask', draws: [{ amount: '90' }] });
    expect(verdict.caps[0].text).toContain('cannot be counted');
  });
});

describe('schema', () => {
  const rule = (schema) => `- name: t\n  schema:\n    properties:\n      a: ${schema}`;

  test.for([
    ['{maximum: 250}', '250.0', 'allow'],
    ['{maximum: 250}', '251', 'ask'],
    ['{maximum: 250}', '250.00000000000000000001', 'ask'],
    ['{maximum: 9007199254740992}', '9007199254740993', 'ask'],
    ['{minimum: 0}', '-1e-999', 'ask'],
    ['{type: integer}', '"1"', 'ask'],
    ['{multipleOf: 0.01}', '19.99', 'allow'],
    ['{multipleOf: 0.01}', '19.991', 'ask'],
    ['{uniqueItems: true}', '[{"x": 1, "y": 2}, {"y": 2.0, "x": 1}]', 'ask'],
    ['{uniqueItems: true}', '[1, "1"]', 'allow'],
    ['{required: [constructor]}', '{}', 'ask'],
    ['{prefixItems: [{pattern: ^a$}, {pattern: ^b$}]}', '["a", "b"]', 'allow'],
    ['{pattern: "^(a+)+$"}', `"${'a'.repeat(64)}!"`, 'ask'],
    ['{$ref: "#", maxProperties: 1}', '{"a": {"b": 1, "c": 2}}', 'ask'],
  ])('%s on %s: %s', ([schema, value, decision]) => {
    expect(verdictFor(rule(schema), `{"a": ${value}}`).decision).toBe(decision);
  });

  test('draft-07 is read when named', () => {
    const rules = `${rule('{items: [{const: 1}]}')}\n    $schema: "http://json-schema.org/draft-07/schema#"`;
    expect(['[1]', '[2]'].map((a) => verdictFor(rules, `{"a": ${a}}`).decision)).toEqual(['allow', 'ask']);
  });

  test.for([
    '{additionalProperties: false}',
    '{additionalProperties: {type: number}}',
    '{propertyNames: {maxLength: 1}}',
  ])('%s stores neither key nor value', (schema) => {
    const verdict = verdictFor(rule(schema), '{"a": {"hunter2": "hunter3"}}');
    expect(verdict.liveReason).toContain('hunter2');
    expect(stored(verdict)).not.toContain('hunter');
  });

  test.for([
    ['{type: strng}', 'allowed values'],
    ['{maxLenght: 3}', 'unknown keyword'],
    ['{format: email}', 'no format is checked'],
    ['{pattern: "(?=a)"}', 'RE2'],
    ['{$ref: "other.json"}', 'inside this schema'],
    ['{maximum: 9007199254740993}', '64-bit float'],
  ])('%s is an error at its line', ([schema, message]) => {
    expect(() => policyFrom(rule(schema))).toThrow(new RegExp(`:6:\\d+ .*${message}`, 's'));
  });
});
