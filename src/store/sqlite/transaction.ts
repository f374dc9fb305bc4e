import type Database from 'better-sqlite3';
import { nextLink, type Signer } from '../receipt-chain.js';
import { rowOf, runKeyOf } from '../rows.js';
import type { Transaction, View } from '../store.js';
import type { Count } from './counters.js';
import type { Attempt } from './group-commit.js';
import { prepareChain, prepareDeletion } from './receipts.js';
import { prepareView } from './view.js';

/** Prepares the writer's statements, and returns the way to make the transaction for one piece of work. */
export function prepareTransaction(
  writer: Database.Database,
  signer: Signer,
  chainNumber: number,
): (attempt: Attempt, nowMs: number, counts: Count[]) => Transaction {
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

  const changesAt = (attempt: Attempt, nowMs: number, counts: Count[]): Omit<Transaction, keyof View> => ({
    saveAction(action) {
      const { actionId, state, tool, askedAtMs, expiresAtMs, body } = rowOf(action);
      const { binding } = action;
      attempt(() =>
        save.run(actionId, state, tool, binding.agent, runKeyOf(binding), askedAtMs, expiresAtMs, body),
      );
    },
    deleteAction(actionId) {
      attempt(() => removeAction.run(actionId));
    },
    deleteReceipts(through) {
      attempt(() => removeReceipts(through));
    },
    put(shelf, key, value, expiresAtMs) {
      const json = JSON.stringify(value);
      attempt(() => put.run(shelf.name, key, json, expiresAtMs ?? null));
    },
    delete(shelf, key) {
      attempt(() => remove.run(shelf.name, key));
    },
    count(group, name, by) {
      counts.push([group, name, by]);
    },
    appendReceipt(facts) {
      const link = nextLink(signer, attempt(chain.head), facts, nowMs);
      attempt(() => chain.append(link, nowMs));
      return link.receiptId;
    },
  });
  // This runs once a command, and a spread here is slow enough to show in a profile.
  return (attempt, nowMs, counts) => Object.assign(viewAt(attempt, nowMs), changesAt(attempt, nowMs, counts));
}
