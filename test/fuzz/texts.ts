import fc from 'fast-check';

/** Text made of these pieces, which reaches a parser's corners far sooner than random characters do. */
export function textOf(pieces: string[], maxLength = 10) {
  return fc.string({ unit: fc.constantFrom(...pieces), maxLength, size: 'max' });
}

export const anyText = fc.string({ unit: 'binary' });

/** The texts after up to `most` edits, each of which cuts a few characters, puts in a piece, or both. */
export function mutated(texts: fc.Arbitrary<string>, pieces: string[], most = 3) {
  const edit = fc.tuple(
    fc.noBias(fc.nat(99_999)),
    fc.constantFrom(0, 0, 1, 2),
    fc.constantFrom('', ...pieces),
  );
  return fc.tuple(texts, fc.array(edit, { maxLength: most })).map(([original, edits]) =>
    edits
      .reduce((text, [place, cut, piece]) => {
        const at = place % (text.length + 1);
        return text.slice(0, at) + piece + text.slice(at + cut);
      }, original)
      .toWellFormed(),
  );
}
