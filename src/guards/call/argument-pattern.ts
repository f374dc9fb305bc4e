import { RE2JS } from 're2js';
import { mapping, pattern } from '../../wire/fields.js';
import { callGuard } from '../guard.js';
import { stringsOf } from '../text/strings.js';
import { UNREADABLE, viewsOfAll } from './argument-text.js';

export const argumentPattern = callGuard({
  description: 'Blocks a call in which any value, plain or decoded, holds a match of an expression.',
  options: mapping({
    regex: pattern('regex', (source) => RE2JS.compile(source), {
      description: 'An RE2 expression. `(?i)` ignores case.',
    }),
  }),
  compile({ regex }) {
    const expression = RE2JS.compile(regex);
    return {
      judge({ args }) {
        const { views, isInconclusive } = viewsOfAll(stringsOf(args));
        if (views.some((view) => expression.test(view)))
          return { objection: { reason: 'an argument matches a forbidden pattern' } };
        return isInconclusive ? UNREADABLE : undefined;
      },
    };
  },
});
