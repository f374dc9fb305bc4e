import type { GateEvent } from '../../src/machines/events.js';
import type { Listener, Store } from '../../src/store/store.js';
import { type GateSetup, startGate } from '../harness/gate.js';
import { newPostgresDatabase } from '../harness/postgres.js';

export const MASTER_KEY = 'ab'.repeat(32);
export const STATE = 'state: {url_env: DATABASE_URL, keep_arguments: 4h}';
export const TOOLS = `
  - {name: read}
  - {name: send, require_approval: true, allow_grants: true}
  - {name: pay, args: {amount: {max_per_day: 500}}}
`;

/** A real gate on the database at `url`. The test can take its link to the others, or to the database, away. */
export async function startReplica(url: string, setup: GateSetup = {}, env = {}) {
  const link = { isDeaf: false, isCut: false };
  const listeners: Listener[] = [];
  const wrapStore = (store: Store): Store => ({
    ...store,
    transact: (work) => (link.isCut ? Promise.reject(new Error('cut off')) : store.transact(work)),
    listen(listener) {
      listeners.push(listener);
      store.listen({ ...listener, heard: (message) => link.isDeaf || listener.heard(message) });
    },
  });
  const config = setup.config?.includes('state:') ? setup.config : `${STATE}\n${setup.config ?? ''}`;
  const gate = await startGate(
    { tools: TOOLS, ...setup, config },
    { env: { DATABASE_URL: url, SALLYPORT_MASTER_KEY: MASTER_KEY, ...env }, wrapStore },
  );
  const events: GateEvent[] = [];
  gate.engine.subscribe((event) => events.push(event));
  return Object.assign(gate, {
    link,
    events,
    reportGap() {
      for (const listener of listeners) listener.missed();
    },
    status: async () => (await gate.request('/operator/status')).json,
    metrics: async () => (await gate.request('/metrics', { token: 'operator-token-for-tests' })).text,
    warnings: () => events.flatMap((event) => (event.type === 'fault' ? event.message : [])).join('\n'),
    /** Asks without waiting for a human. */
    prompt: (args = {}) => gate.ask({ tool: 'send', args, mode: 'async' }),
  });
}

export async function startPair(setup?: GateSetup, env?: object) {
  const url = await newPostgresDatabase();
  return { url, a: await startReplica(url, setup, env), b: await startReplica(url, setup, env) };
}
