/** What a restored store takes over from the one that it replaces: only facts that stop calls. */

import Big from 'big.js';
import type { Store, StoredAction, Table, Transaction } from '../../store/store.js';
import type { Decision } from '../../wire/action.js';
import { ALIASES, contextOf, newAction, step } from '../actions.js';
import { CONTAINMENTS } from '../controls/containment.js';
import { TOTALS } from '../permits/totals.js';
import { RUNS, TREES } from '../runs/run.js';
import type { Supervisor } from '../supervisor.js';

export type Salvage =
  | { consumed: Pick<StoredAction, 'binding' | 'askedAtMs'>[] }
  | { table: string; records: [key: string, value: unknown][] };

interface Merger<Value> {
  table: Table<Value>;
  /** Returns the value to store, or nothing to leave the restored one. */
  merge(lost: Value, restored: Value | undefined, transaction: Transaction): Value | undefined;
}

const PAGE = 500;

const CONSUMED: Decision = {
  decidedBy: 'policy',
  rule: 'restored',
  reason: 'its permit was consumed before the gate was restored; a new action_id would run it a second time',
};

const merger = <Value>(table: Table<Value>, merge: Merger<Value>['merge']): Merger<unknown> => ({
  table,
  merge,
});

const MERGERS = [
  merger(CONTAINMENTS, (lost, restored) => restored ?? lost),
  merger(TOTALS, (lost, restored = {}) => {
    const higher = Object.entries(lost).filter(([name, total]) => Big(total).gt(restored[name] ?? 0));
    return { ...restored, ...Object.fromEntries(higher) };
  }),
  merger(RUNS, (lost, restored) => ({ ...lost, ...(restored?.isTerminated && { isTerminated: true }) })),
  merger(TREES, (lost) => ({ ...lost, memoryBytes: 0, isForgotten: true })),
  merger(ALIASES, (lost, restored, view) => restored ?? (view.action(lost.joinedId) && lost)),
];

/**
 * Reads the salvage in pages. It looks at every action, because dates cannot tell which came after the backup.
 * Aliases follow the actions that they point to.
 */
export async function* salvageOf(replaced: Store): AsyncGenerator<Salvage> {
  let after: string | undefined;
  do {
    const page = await replaced.actions({ first: 'oldest', after, limit: PAGE });
    yield { consumed: page.actions.filter(hasRun).map(({ binding, askedAtMs }) => ({ binding, askedAtMs })) };
    after = page.cursor;
  } while (after !== undefined);

  for (const { table } of MERGERS) {
    do {
      const records = await replaced.read((view) => view.list(table, '', PAGE, after));
      yield { table: table.name, records };
      after = records.at(-1)?.[0];
    } while (after !== undefined);
  }
}

/** An action also counts as run if an earlier restore recorded its consume as a denial. */
function hasRun(action: StoredAction): boolean {
  return (
    action.state === 'consumed' ||
    (action.state === 'denied' && contextOf(action)?.decision.rule === CONSUMED.rule)
  );
}

/** Writes one page of salvage into the restored store. */
export function salvage(supervisor: Supervisor, page: Salvage): Promise<void> {
  return supervisor.write((turn) => {
    const { transaction } = turn;
    if ('consumed' in page) {
      for (const { binding, askedAtMs } of page.consumed)
        if (!transaction.action(binding.actionId))
          step(turn, newAction(binding, askedAtMs), { type: 'deny', decision: CONSUMED });
      return;
    }
    for (const { table, merge } of MERGERS.filter(({ table }) => table.name === page.table)) {
      for (const [key, lost] of page.records) {
        const merged = merge(lost, transaction.get(table, key), transaction);
        if (merged !== undefined) transaction.put(table, key, merged);
      }
    }
  });
}
