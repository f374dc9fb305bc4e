import { RE2JS } from 're2js';
import { pattern } from '../../wire/fields.js';
import { compileGlob, type Matcher } from '../../wire/glob.js';
import { quoted } from '../../wire/visible.js';
import { stringFormOf } from '../string-form.js';
import { type Condition, condition } from './condition.js';

export const glob = matching(
  'glob',
  compileGlob,
  'The whole value matches this: `*`, `?`, `[a-z]`, and `**` across folders.',
);

export const regex = matching(
  'regex',
  compileRegex,
  'The value holds a match of this RE2 expression. Anchor it with ^ and $.',
);

function compileRegex(source: string): Matcher {
  const expression = RE2JS.compile(source);
  return (value) => expression.test(value);
}

function matching(
  kind: 'glob' | 'regex',
  compile: (source: string) => Matcher,
  description: string,
): Condition<ReturnType<typeof pattern>> {
  return condition(pattern(kind, compile, { description }), (source) => {
    const matches = compile(source);
    const mismatch = { problem: `does not match ${kind} ${quoted(source)}` };
    return ({ value }) => (matches(stringFormOf(value)) ? undefined : mismatch);
  });
}
