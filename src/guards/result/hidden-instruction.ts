import { resultGuard } from '../result-guard.js';
import { foldText } from '../text/fold.js';
import { decodedViews } from '../text/views.js';
import { MARKER_OPTIONS, type MarkerTest, markerTest } from './markers.js';
import { passagesOf } from './passages.js';

const TAG_CHARACTER = /\udb40[\udc20-\udc7e]/g;
const ZERO_WIDTH = /[\u00ad\u200b-\u200f\u2060-\u2064\ufeff]/g;
const MARKUP = /<!--.*?(?:-->|$)|<\/?[a-z][^<>]*>/g;

export const hiddenInstruction = resultGuard({
  description: 'Withholds a result in which a marker is encoded, invisible or broken up by markup.',
  options: MARKER_OPTIONS,
  compile({ markers }) {
    const hasMarker = markerTest(markers);
    return {
      phase: 'scan',
      judge({ content }) {
        for (const passage of passagesOf(content)) {
          const reason = objectionTo(passage, hasMarker);
          if (reason) return { verdict: 'block', reason };
        }
        return undefined;
      },
    };
  },
});

function objectionTo(passage: string, hasMarker: MarkerTest): string | undefined {
  const { views, isInconclusive } = decodedViews(uncovered(passage));
  if (views.some((view) => shows(foldText(view), hasMarker))) return 'the result holds a hidden instruction';
  if (isInconclusive) return 'the result is encoded too many times over to be read';
  const lastComment = passage.lastIndexOf('<!--');
  if (lastComment >= 0 && !passage.includes('-->', lastComment))
    return 'the result opens an HTML comment and never closes it';
  return undefined;
}

/** Folding would do this too, but it loses the letter case that base64 needs. */
function uncovered(text: string): string {
  return text
    .replace(ZERO_WIDTH, '')
    .replace(TAG_CHARACTER, (tag) => String.fromCharCode(tag.charCodeAt(1) & 0x7f));
}

function shows(folded: string, hasMarker: MarkerTest): boolean {
  if (hasMarker(folded)) return true;
  const rendered = folded.replace(MARKUP, '');
  return rendered.length < folded.length && hasMarker(rendered);
}
