import { integer, mapping } from '../../wire/fields.js';
import { resultGuard } from '../result-guard.js';
import { cutTo, LEAST_LENGTH, lengthOf } from './cut.js';

export const size = resultGuard({
  description: 'Cuts a result to a fixed length.',
  options: mapping({
    max_length: integer({
      minimum: LEAST_LENGTH,
      default: 8000,
      description: 'In characters, notes included.',
    }),
  }),
  compile: ({ max_length: maxLength }) => ({
    phase: 'cut',
    judge({ content }) {
      const length = lengthOf(content);
      if (length <= maxLength) return undefined;
      const reason = `the result has ${length} characters, and was cut to fit ${maxLength}`;
      return { verdict: 'redact', reason, content: cutTo(content, maxLength) };
    },
  }),
});
