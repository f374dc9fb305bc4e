import type { Shelf, Transaction, View } from '../store/store.js';
import type { Charge } from '../wire/action.js';
import { addAmounts } from '../wire/amount.js';

/** Running sums by counter, under `<day> <scope>`. They are never rebuilt from actions. */
export const TOTALS: Shelf<Record<string, string>> = { name: 'totals' };

export function totalsOf(view: View, { day, scope }: Pick<Charge, 'day' | 'scope'>): Map<string, string> {
  return new Map(Object.entries(view.get(TOTALS, `${day} ${scope}`) ?? {}));
}

export function book(transaction: Transaction, charges: Charge[]): void {
  const accounts = new Map<string, Map<string, string>>();
  for (const charge of charges) {
    const key = `${charge.day} ${charge.scope}`;
    const totals = accounts.get(key) ?? totalsOf(transaction, charge);
    accounts.set(
      key,
      totals.set(charge.counter, addAmounts(totals.get(charge.counter) ?? '0', charge.amount)),
    );
  }
  for (const [key, totals] of accounts) transaction.put(TOTALS, key, Object.fromEntries(totals));
}

/** Each charge goes back to the day that it was booked to, so a refund never makes room on another. */
export function refund(transaction: Transaction, charges: Charge[]): void {
  book(
    transaction,
    charges.map((charge) => ({ ...charge, amount: `-${charge.amount}` })),
  );
}
