import { createHash } from 'node:crypto';

/** Choices that depend on `names` alone, so that one client's luck does not move with another's timing. */
export function seeded(...names) {
  let draws = 0;
  const fraction = () => createHash('sha256').update(`${names}:${draws++}`).digest().readUInt32BE() / 2 ** 32;
  const between = (least, most) => least + Math.floor(fraction() * (most - least + 1));
  return {
    between,
    chance: (share) => fraction() < share,
    pick: (items) => items[between(0, items.length - 1)],
  };
}
