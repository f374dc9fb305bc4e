/** Help for a word that is not among the known ones: the nearest of them, or else all of them. */
export function suggest(typed: string, known: readonly string[]): string {
  if (known.some((word) => typed.startsWith(`${word}:`))) return 'put a space after the colon';
  const wanted = typed.toLowerCase();
  const mostEdits = Math.max(1, Math.floor(wanted.length / 3));
  const [nearest] = known
    .filter((word) => Math.abs(word.length - wanted.length) <= mostEdits)
    .map((word) => ({ word, edits: editDistance(wanted, word.toLowerCase()) }))
    .filter(({ edits }) => edits <= mostEdits)
    .sort((left, right) => left.edits - right.edits);
  return nearest ? `did you mean \`${nearest.word}\`?` : `expected one of: ${known.join(', ')}`;
}

/** Insertions, deletions, replacements and swaps of neighbours count one each. */
function editDistance(from: string, to: string): number {
  const table: number[][] = [];
  const cell = (row: number, column: number): number => table[row]?.[column] ?? Math.max(row, column) + 1;
  for (let row = 0; row < from.length; row += 1) {
    const cells: number[] = [];
    table.push(cells);
    for (let column = 0; column < to.length; column += 1) {
      const swapped = from[row] === to[column - 1] && from[row - 1] === to[column];
      const replacing = cell(row - 1, column - 1) + (from[row] === to[column] ? 0 : 1);
      const swapping = swapped ? cell(row - 2, column - 2) + 1 : replacing;
      cells.push(Math.min(cell(row - 1, column) + 1, cell(row, column - 1) + 1, replacing, swapping));
    }
  }
  return cell(from.length - 1, to.length - 1);
}
