/** A `server` creates and migrates the store. The `cli` writes beside it, to a store that is ready. */
export type Role = 'server' | 'cli';

export const CHAIN_OF: Readonly<Record<Role, number>> = { server: 1, cli: 2 };
