import { integer, mapping } from '../../wire/fields.js';
import { twoSteps } from '../guard.js';
import { resultGuard } from '../result-guard.js';
import { foldToolName } from '../tool-names.js';
import { cutTo, LEAST_LENGTH, lengthOf } from './cut.js';

interface Baseline {
  count: number;
  totalLength: number;
}

export const sizeAnomaly = resultGuard({
  description: 'Cuts a result that is far longer than the first results of its tool in the run.',
  needsRun: true,
  options: mapping({
    factor: integer({ minimum: 2, default: 5, description: 'How many times the mean length is too long.' }),
    baseline: integer({ minimum: 1, default: 3, description: 'How many first results make the mean.' }),
    min_length: integer({
      minimum: LEAST_LENGTH,
      default: 500,
      description: 'A result of this length always passes, and an outlier is cut to it.',
    }),
  }),
  compile: ({ factor, baseline, min_length: minLength }) => ({
    phase: 'cut',
    judgeInRun: twoSteps({
      read: ({ tool, content, isError }) => ({ key: foldToolName(tool), length: lengthOf(content), isError }),
      use(memory, { key, length, isError }) {
        const { count, totalLength } = memory?.get<Baseline>(key) ?? { count: 0, totalLength: 0 };
        // The mean is then fixed, or results that grow step by step would carry it with them.
        if (count < baseline) {
          if (!isError && length > 0)
            memory?.set(key, { count: count + 1, totalLength: totalLength + length });
          return undefined;
        }
        const mean = totalLength / count;
        if (length <= Math.max(minLength, factor * mean)) return undefined;
        return `the result has ${length} characters, where this tool's had about ${Math.round(mean)}`;
      },
    }),
    cut: (content) => (lengthOf(content) > minLength ? cutTo(content, minLength) : content),
  }),
});
