import { mapping } from '../../wire/fields.js';
import { ARGUMENT, argumentCheck, predicate, word } from './predicate.js';
import { scan } from './scan.js';

const DIALECTS = ['PosixSh', 'PowerShell', 'Cmd'] as const;
export type Dialect = (typeof DIALECTS)[number];

const CONTROL = /[\p{Cc}\u2028\u2029]/u;
const METACHARACTERS: Record<Dialect, RegExp> = {
  PosixSh: /[;&|<>$`\\'"(){}*?[\]~#]/,
  // PowerShell takes typographic quotes for quotes, and NFKC leaves them as they are.
  PowerShell: /[;&|<>$`'"(){}@#\u2018-\u201e]/,
  Cmd: /[&|<>^%!"()]/,
};

export const shellMetacharDeny = predicate({
  description: 'The argument holds no character that this shell treats specially.',
  options: mapping({ ...ARGUMENT, dialect: word(DIALECTS, 'The shell that will read the argument.') }),
  compile({ dialect, ...subject }) {
    const flawOf = (text: string): string | undefined => {
      if (CONTROL.test(text)) return 'holds a line break or another control character';
      // One at a time: whole-text NFKC is quadratic in combining marks, and merges `<` and a stroke into `≮`.
      const plain = text.replace(/\P{ASCII}/gu, (character) => character.normalize('NFKC'));
      return METACHARACTERS[dialect].test(plain) ? `holds a ${dialect} metacharacter` : undefined;
    };
    return argumentCheck(subject, (value) =>
      typeof value === 'string' && value.trim() !== '' ? scan(value, flawOf) : 'is blank or is not text',
    );
  },
});
