import type { CallCheck, Note } from '../../guards/guard.js';
import { timed } from '../../policy/guards/guard-set.js';
import type { Policy } from '../../policy/policy.js';
import { SallyportError } from '../../wire/errors.js';
import type { Ledger } from './ledger.js';

type TakeNotes<Circumstances> = (ledger: Ledger, when: { nowMs: number } & Circumstances) => void;

/** Lets each guard read something now, and returns the writing of their notes, for the transaction. */
export function prepareNotes<Circumstances>(
  policy: Policy,
  read: (check: CallCheck) => Note<Circumstances> | undefined,
): TakeNotes<Circumstances> {
  if (policy.guards.memoryHash === '') return () => {};
  const notes = policy.guards.calls.map((guard) => {
    try {
      return { guard, note: timed(guard, () => read(guard.check), 0) };
    } catch {
      return { guard, note: 'failed' as const };
    }
  });

  // A guard that could not take note no longer knows what the run has seen.
  return (ledger, circumstances) => {
    const when = {
      ...circumstances,
      unreported: ledger.unreportedBefore(undefined),
      isForgotten: Boolean(ledger.tree.isForgotten),
    };
    for (const { guard, note } of notes) {
      try {
        if (note === 'failed') ledger.tree.isForgotten = true;
        else if (note) timed(guard, () => note(ledger.memoryFor(guard.id), when), 0);
      } catch (error) {
        if (error instanceof SallyportError && error.code === 'unavailable') throw error;
        ledger.tree.isForgotten = true;
      }
    }
  };
}
