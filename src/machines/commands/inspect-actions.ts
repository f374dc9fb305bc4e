import { placeOf } from '../../store/receipt-chain.js';
import type { ActionQuery } from '../../store/store.js';
import type { Step } from '../../wire/action.js';
import type { ActionList } from '../../wire/inspection/actions.js';
import type { ActionHistory, HistoryStep } from '../../wire/inspection/history.js';
import { reach } from '../actions.js';
import { resolveAction } from '../aliases.js';
import { checkedReceiptOf } from '../inspection/shown-receipt.js';
import { summaryOf } from '../inspection/summary.js';
import { whyOf } from '../inspection/why.js';
import type { Supervisor } from '../supervisor.js';

/** A page of actions, newest first. */
export async function listActions(
  { store }: Supervisor,
  query: Omit<ActionQuery, 'first'>,
): Promise<ActionList> {
  const { actions, cursor } = await store.actions({ ...query, first: 'newest' });
  return { actions: actions.map(summaryOf), next: cursor };
}

/** Every step that an action has taken, and why it stands where it does. */
export async function actionHistory(
  supervisor: Supervisor,
  address: { actionId: string },
): Promise<ActionHistory> {
  const stored = reach(await supervisor.store.read((view) => resolveAction(view, address.actionId)), address);
  const { argsHash, policyHash, bindingHash } = stored.binding;
  return {
    action: { ...summaryOf(stored), args_hash: argsHash, policy_hash: policyHash, binding_hash: bindingHash },
    steps: await Promise.all(stored.history.map((step) => withReceipt(supervisor, step))),
    why: whyOf(stored),
  };
}

async function withReceipt(
  { store, auditor }: Supervisor,
  { atMs, receiptId, ...step }: Step,
): Promise<HistoryStep> {
  const place = placeOf(receiptId);
  const receipt = place && (await store.receiptAt(place));
  return {
    at: new Date(atMs).toISOString(),
    ...step,
    receipt: receipt && (await checkedReceiptOf(auditor, receipt)),
  };
}
