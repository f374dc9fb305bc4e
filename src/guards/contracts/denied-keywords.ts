import { checked, mapping } from '../../wire/fields.js';
import { foldText } from '../text/fold.js';
import { ARGUMENT, argumentCheck, listOf, predicate, trimmedText } from './predicate.js';
import { scan } from './scan.js';

const Keyword = checked(trimmedText(4096), (keyword) =>
  foldText(keyword).trim() === '' ? [{ message: 'must hold a visible character' }] : [],
);

export const deniedKeywords = predicate({
  description: 'The argument holds none of these words or phrases.',
  options: mapping({ ...ARGUMENT, keywords: listOf(Keyword, 'Matched anywhere, even inside a word.') }),
  compile({ keywords, ...subject }) {
    const denied = keywords.map((keyword) => foldText(keyword).trim());
    const flawOf = (text: string): string | undefined => {
      const folded = foldText(text);
      const index = denied.findIndex((keyword) => folded.includes(keyword));
      // The keyword is part of the value, and may be the very secret that the list protects.
      return index < 0 ? undefined : `holds denied keyword number ${index + 1}`;
    };
    return argumentCheck(subject, (value) => scan(value, flawOf));
  },
});
