import { isKnown } from './words.js';

/** A program's options, as getopt spells them: `:` follows one that takes a value. */
export interface Syntax {
  short?: string;
  long?: string;
}

export interface Options {
  /** By name without dashes. A flag has the empty value. */
  given: Map<string, string>;
  operands: string[];
  /** False after an option that we cannot read, which may have taken the next word as its value. */
  isCertain: boolean;
}

/** Reads the options that come before the first operand. */
export function readOptions(args: string[], { short = '', long = '' }: Syntax): Options {
  const longNames = long.split(' ');
  const given = new Map<string, string>();
  let isCertain = true;
  let at = 0;

  const readLong = (option: string): void => {
    const [name = '', ...value] = option.split('=');
    const takesValue = longNames.includes(`${name}:`);
    isCertain &&= takesValue || longNames.includes(name);
    given.set(name, takesValue && value.length === 0 ? (args[at++] ?? '') : value.join('='));
  };
  const readShort = (letters: string): void => {
    for (const [index, letter] of letters.split('').entries()) {
      isCertain &&= short.includes(letter);
      const takesValue = short.includes(`${letter}:`);
      given.set(letter, takesValue ? letters.slice(index + 1) || (args[at++] ?? '') : '');
      if (takesValue) return;
    }
  };

  while (args[at]?.startsWith('-')) {
    const word = args[at++] ?? '';
    if (word === '--') break;
    // A lone dash is an option to `env`, and the name of a program to most others.
    if (word === '-') isCertain = false;
    else if (word.startsWith('--')) readLong(word.slice(2));
    else readShort(word.slice(1));
  }
  return { given, operands: args.slice(at), isCertain: isCertain && args.slice(0, at).every(isKnown) };
}
