/** A `server` creates and migrates the store. The `cli` writes beside it, to a store that is ready. */
export type Role = 'server' | 'cli';

/** All command lines share one chain. The first server has the other, and further servers have 3, 4 and so on. */
export const CHAIN_OF: Readonly<Record<Role, number>> = { server: 1, cli: 2 };

export function writerOf(chain: number): Role {
  return chain === CHAIN_OF.cli ? 'cli' : 'server';
}
