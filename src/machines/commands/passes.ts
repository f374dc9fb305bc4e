import type { Shelf } from '../../store/store.js';
import type { Supervisor } from '../supervisor.js';

/** What lets a browser act as an operator for a while: a one-time code, or a session. */
export interface Pass {
  operator: string;
  /** Ties the pass to the token that its operator had when it was issued. */
  proof: string;
}

export type PassKind = keyof typeof PASSES;

interface PassAddress {
  kind: PassKind;
  secret: string;
}

/** Keys are keyed hashes, so one who can read or write the store can neither use a pass nor make one. */
export const PASSES = {
  code: { name: 'sign-in-codes' } as Shelf<Pass>,
  session: { name: 'sessions' } as Shelf<Pass>,
};

/** Returns when the pass expires. */
export function keepPass(
  supervisor: Supervisor,
  { kind, secret, pass, lifeMs }: PassAddress & { pass: Pass; lifeMs: number },
): Promise<number> {
  return supervisor.runForGate(({ transaction, vault }) => {
    const expiresAtMs = transaction.nowMs + lifeMs;
    transaction.put(PASSES[kind], vault.fingerprint(secret), pass, expiresAtMs);
    return expiresAtMs;
  });
}

export function findPass(
  { store, vault }: Supervisor,
  { kind, secret }: PassAddress,
): Promise<Pass | undefined> {
  return store.read((view) => view.get(PASSES[kind], vault.fingerprint(secret)));
}

/** Ends every code and session of these operators. */
export function endPasses(supervisor: Supervisor, { operators }: { operators: string[] }): Promise<void> {
  return supervisor.runForGate(({ transaction }) => {
    for (const shelf of Object.values(PASSES))
      for (const [key, { operator }] of transaction.list(shelf))
        if (operators.includes(operator)) transaction.delete(shelf, key);
  });
}

/** Ends a pass. Of any number who race to do so, one gets it. */
export function takePass(supervisor: Supervisor, { kind, secret }: PassAddress): Promise<Pass | undefined> {
  return supervisor.runForGate(({ transaction, vault }) => {
    const key = vault.fingerprint(secret);
    const pass = transaction.get(PASSES[kind], key);
    if (pass) transaction.delete(PASSES[kind], key);
    return pass;
  });
}
