import type Database from 'better-sqlite3';
import { nextLink, type Signer } from '../receipts/chain.js';
import { rowOf, runKeyOf } from '../rows.js';
import type { Transaction } from '../store.js';
import type { Draft } from './draft.js';
import { prepareChain, prepareDeletion } from './receipts.js';
import { prepareView } from './view.js';

/** Prepares the writer's statements, and returns the way to make the transaction for one piece of work. */
export function prepareTransaction(
  writer: Database.Database,
  signer: Signer,
  chainNumber: number,
): (draft: Draft, nowMs: number) => Transaction {
  const viewAt = prepareView(writer);
  const chain = prepareChain(writer, chainNumber);
  const save = writer.prepare(
    `INSERT INTO actions (action_id, state, tool, agent, run_key, asked_at_ms, expires_at_ms, body)
     VALUES (?, ?, ?, ?, ?, ?, ?, ?)
     ON CONFLICT (action_id) DO UPDATE SET state = excluded.state, tool = excluded.tool,
       asked_at_ms = excluded.asked_at_ms, expires_at_ms = excluded.expires_at_ms, body = excluded.body`,
  );
  const put = writer.prepare(
    `INSERT INTO records (shelf, key, value, expires_at_ms) VALUES (?, ?, ?, ?)
     ON CONFLICT (shelf, key) DO UPDATE SET value = excluded.value, expires_at_ms = excluded.expires_at_ms`,
  );
  const removeAction = writer.prepare('DELETE FROM actions WHERE action_id = ?');
  const removeReceipts = prepareDeletion(writer);
  const remove = writer.prepare('DELETE FROM records WHERE shelf = ? AND key = ?');

  return ({ batch, run, defer }, nowMs) => {
    // This runs once a command, and merging two objects here is slow enough to show in a profile.
    const transaction = viewAt(run, nowMs) as Transaction;
    transaction.saveAction = (action) => {
      const { actionId, state, tool, askedAtMs, expiresAtMs, body } = rowOf(action);
      const { binding } = action;
      defer(() =>
        save.run(actionId, state, tool, binding.agent, runKeyOf(binding), askedAtMs, expiresAtMs, body),
      );
    };
    transaction.deleteAction = (actionId) => defer(() => removeAction.run(actionId));
    transaction.deleteReceipts = (through) => defer(() => removeReceipts(through));
    transaction.put = (shelf, key, value, expiresAtMs) => {
      const json = JSON.stringify(value);
      defer(() => put.run(shelf.name, key, json, expiresAtMs ?? null));
    };
    transaction.delete = (shelf, key) => defer(() => remove.run(shelf.name, key));
    transaction.count = (group, name, by) => batch.counts.push([group, name, by]);
    transaction.announce = () => {};
    transaction.appendReceipt = (facts) => {
      const link = nextLink(signer, batch.head ?? run(chain.head), facts, nowMs);
      batch.head = link;
      defer(() => chain.append(link, nowMs));
      return link.receiptId;
    };
    return transaction;
  };
}
