import type { Shelf, StoredAction, Transaction, View } from '../store/store.js';

/** An ask that joined the open prompt of another. It is kept so that its own id stays bound and resolves. */
export interface Alias extends Pick<StoredAction, 'binding' | 'askedAtMs'> {
  joinedId: string;
}

export const ALIASES: Shelf<Alias> = { name: 'aliases' };

export function aliasOf(view: View, actionId: string): Alias | undefined {
  return view.get(ALIASES, actionId);
}

export function saveAlias(transaction: Transaction, alias: Alias): void {
  transaction.put(ALIASES, alias.binding.actionId, alias);
}

/** The action under this id, or the one that it joined. */
export function resolveAction(view: View, actionId: string): StoredAction | undefined {
  const own = view.action(actionId);
  const alias = own ? undefined : aliasOf(view, actionId);
  return alias ? view.action(alias.joinedId) : own;
}
