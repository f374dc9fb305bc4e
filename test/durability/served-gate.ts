import { join } from 'node:path';
import { openStore } from '../../src/store/open-store.js';
import { serve, tempFolder } from '../harness/cli.js';
import { gateClient } from '../harness/gate-client.js';
import { trailsOf, verifiedReceipts } from '../machines/verified-receipts.js';

export const CAP = 500;
export const AGENT_TOKEN = 'agent-token-for-durability-tests';
const OPERATOR_TOKEN = 'operator-token-for-durability-tests';
const masterKey = Buffer.alloc(32, 3);

const CONFIG = `
webhook: {addr: "127.0.0.1:0"}
state: {keep_arguments: 0}
operators: [{name: admin, token_env: OPERATOR_TOKEN}]
tool_gate:
  tools:
    - {name: read}
    - {name: send, require_approval: true}
    - {name: ping, on_mismatch: deny, max_calls_per_day: ${CAP}}
    - {name: pay, on_mismatch: deny, args: {amount: {max_per_day: ${CAP}}}}
`;

export function gateFolder(): string {
  return tempFolder({
    'sallyport.yaml': CONFIG,
    '.env': `SALLYPORT_TOKEN=${AGENT_TOKEN}
OPERATOR_TOKEN=${OPERATOR_TOKEN}
SALLYPORT_MASTER_KEY=${masterKey.toString('hex')}`,
  });
}

export type Gate = Awaited<ReturnType<typeof serveGate>>;

/** A real server process on `folder`, with a client for it. */
export async function serveGate(folder: string) {
  const server = await serve(folder);
  const client = gateClient(() => ({
    url: server.url,
    agentToken: AGENT_TOKEN,
    operatorToken: OPERATOR_TOKEN,
  }));
  return {
    ...server,
    ...client,
    /** The id is among the arguments, so that no call is a repeat of another. */
    ask: (id: string, tool: string, fields?: object) =>
      client.ask({ action_id: id, tool, args: { id, amount: 1 }, mode: 'async', ...fields }),
  };
}

/** The `decision` of each receipt in the folder's store, by action. The chains must verify. */
export async function storedTrails(folder: string): Promise<Record<string, string[]>> {
  const store = await openStore({ location: { path: join(folder, 'state.db') }, masterKey, role: 'cli' });
  try {
    return trailsOf(await verifiedReceipts(store, masterKey));
  } finally {
    await store.close();
  }
}

/** Totals start again at midnight UTC, so a test that counts them waits until it is not close. */
export async function clearOfMidnight(): Promise<void> {
  const leftMs = 86_400_000 - (Date.now() % 86_400_000);
  if (leftMs < 45_000) await new Promise((resolve) => setTimeout(resolve, leftMs + 100));
}
