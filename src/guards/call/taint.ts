import { integer, mapping } from '../../wire/fields.js';
import type { Json } from '../../wire/json.js';
import { visible } from '../../wire/visible.js';
import { addFingerprints, fillOf, fingerprintsIn } from '../fingerprint-set.js';
import { callGuard, type Memory, type Opinion, type RunFacts } from '../guard.js';
import { stringsOf } from '../text/strings.js';
import { toolList, toolMatcher } from '../tool-names.js';
import { UNREADABLE, viewsOfAll } from './argument-text.js';
import { textsOfResult } from './result-text.js';
import { LONGEST_PIECE, searchForTaint, stretchesOf, taintOf } from './tainted-values.js';

export const MIN_LENGTH = { minimum: 4, maximum: LONGEST_PIECE, default: 8 };

export const taint = callGuard({
  description: "Blocks a call whose arguments hold a value from a source's result.",
  needsRun: true,
  options: mapping({
    sources: toolList('The tools whose results must not reach `tools`.'),
    min_length: integer({ ...MIN_LENGTH, description: 'The shortest value to track.' }),
  }),
  compile({ sources, min_length }) {
    const isSource = toolMatcher(sources);
    return {
      watches: isSource,
      onResult: ({ tool, content }) => (isSource(tool) ? readSource(content, min_length) : undefined),
      judge: ({ args }) => readSink(args, min_length, isSource),
    };
  },
});

export function readSource(content: Json, minLength: number): (memory: Memory) => void {
  const fingerprints = taintOf(viewsOfAll(textsOfResult(content, { keys: false })).views, minLength);
  return (memory) => addFingerprints(memory, fingerprints);
}

export function readSink(
  args: Json,
  minLength: number,
  isSource: (tool: string) => boolean,
): (run: Pick<RunFacts, 'memory' | 'unreported' | 'isForgotten'>) => Opinion {
  const { views, isInconclusive } = viewsOfAll(stringsOf(args, { keys: true }));
  const stretches = stretchesOf(views, minLength);
  const objecting = (reason: string): Opinion => ({ objection: { reason } });

  return ({ memory, unreported, isForgotten }) => {
    if (views.length === 0) return {};
    if (isForgotten) return objecting('what this run has read is no longer known');
    const unread = unreported.find(isSource);
    if (unread)
      return objecting(`the result of ${visible(unread)} was never reported, so any value may be from it`);
    const fill = fillOf(memory);
    if (fill === 'empty') return {};
    if (fill === 'full') return objecting('this run has read more values from sources than can be tracked');

    const outcome = searchForTaint(stretches, minLength, fingerprintsIn(memory));
    if (outcome === 'found') return objecting("an argument holds a value from a source's result");
    if (outcome === 'inconclusive')
      return objecting("the arguments resemble a source's values too often to be checked");
    return isInconclusive ? UNREADABLE : {};
  };
}
