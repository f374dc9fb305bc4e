import { expect, test } from 'vitest';
import { parseJson } from '../../src/wire/parse-json.js';
import { writeJson } from '../../src/wire/write-json.js';

test.each([
  ['', 'the text ends before a value'],
  ['{"a":1,"a":2}', 'duplicate key "a"'],
  ['[{"a":1,"\\u0061":2}]', 'duplicate key "a"'],
  ['{} {}', 'trailing data'],
  ['01', 'trailing data'],
  ['[1,]', 'expected a value'],
  ['{"a":1,}', 'expected a quoted key'],
  ['{"a" 1}', 'expected `:`'],
  ['[1', 'the text ends before `,` or `]`'],
  ['NaN', 'expected a value'],
  ['tru', 'expected a value'],
  ['"open', 'never closed'],
  ['"open\\', 'never closed'],
  ['"a\nb"', 'control character'],
  ['"\\x41"', 'bad escape'],
])('%j is refused: %s', (text, problem) => {
  expect(() => parseJson(text)).toThrow(
    expect.objectContaining({ code: 'bad_input', message: expect.stringContaining(problem) }),
  );
});

test('128 levels are read, and any more are refused', () => {
  const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth);
  expect(writeJson(parseJson(nested(128)))).toBe(nested(128));
  expect(() => parseJson(nested(129))).toThrow('more than 128 levels');
  expect(() => parseJson(nested(500_000))).toThrow('more than 128 levels');
});

test('an error gives a position and no value', () => {
  expect(() => parseJson('{"key":hunter2}')).toThrow(/^invalid JSON at position 7: expected a value$/);
});

test('a boxed value is written as a model would be shown it', () => {
  const boxed = { text: Object('hunter2'), count: Object(1), isSet: Object(true) };
  expect(writeJson(boxed)).toBe(JSON.stringify(boxed));
});

test('numbers are written back digit for digit', () => {
  const text = '{"id":9007199254740993,"price":1.50,"far":1E+400}';
  expect(writeJson(parseJson(text))).toBe(text);
});
