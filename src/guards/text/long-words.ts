type Replacer = (text: string, replace: (word: string) => string) => string;

/**
 * Replaces what the sticky `pattern` matches at the start of each word of `leastLength` or more ASCII
 * `letters`. Looking that far ahead skips most of ordinary text, which a global regex would read twice.
 */
export function longWordReplacer(letters: RegExp, leastLength: number, pattern: RegExp): Replacer {
  const table = Uint8Array.from({ length: 128 }, (_, unit) =>
    Number(letters.test(String.fromCharCode(unit))),
  );
  const isLetter = (unit: number): boolean => unit < 128 && table[unit] === 1;

  return (text, replace) => {
    let replaced = '';
    let copiedTo = 0;
    for (let start = 0; start + leastLength <= text.length; ) {
      let at = start + leastLength - 1;
      while (at >= start && isLetter(text.charCodeAt(at))) at--;
      if (at >= start) {
        start = at + 1;
        continue;
      }
      pattern.lastIndex = start;
      const word = pattern.exec(text)?.[0] ?? '';
      const replacement = word && replace(word);
      if (replacement !== word) {
        replaced += text.slice(copiedTo, start) + replacement;
        copiedTo = start + word.length;
      }
      start += word.length || leastLength;
    }
    return replaced + text.slice(copiedTo);
  };
}
