import { readFileSync, writeFileSync } from 'node:fs';
import Database from 'better-sqlite3';
import { loadConfig } from '../../src/policy/config/load.js';
import type { Gate } from '../harness/gate.js';

export const MINUTE_MS = 60_000;

/** Asks without waiting for a human. The default call is one email. */
export function propose(gate: Gate, changes: object = {}) {
  return gate.ask({
    tool: 'send_email',
    agent: 'inbox',
    args: { to: 'a@acme.test' },
    mode: 'async',
    ...changes,
  });
}

/** Edits the config file and puts it in force. */
export function reloadWith(gate: Gate, before: string, after: string) {
  const text = readFileSync(gate.configPath, 'utf8');
  if (!text.includes(before)) throw new Error(`the config has no ${before}`);
  writeFileSync(gate.configPath, text.replace(before, after));
  return gate.engine.call('reload', { config: loadConfig(gate.configPath).config, by: 'admin' });
}

/** Runs one statement on the store's file, as another program would. */
export function sql(gate: Gate, text: string, ...values: unknown[]) {
  const database = new Database(gate.statePath);
  try {
    const statement = database.prepare(text);
    if (statement.reader) return statement.all(...values) as Record<string, unknown>[];
    statement.run(...values);
    return [];
  } finally {
    database.close();
  }
}
