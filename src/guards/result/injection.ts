import { resultGuard } from '../result-guard.js';
import { foldText } from '../text/fold.js';
import { MARKER_OPTIONS, markerTest } from './markers.js';
import { passagesOf } from './passages.js';

export const injection = resultGuard({
  description: 'Withholds a result that holds a known phrase of prompt injection.',
  options: MARKER_OPTIONS,
  compile({ markers }) {
    const hasMarker = markerTest(markers);
    return {
      phase: 'scan',
      judge: ({ content }) =>
        passagesOf(content).some((passage) => hasMarker(foldText(passage)))
          ? { verdict: 'block', reason: 'the result holds an injection marker' }
          : undefined,
    };
  },
});
