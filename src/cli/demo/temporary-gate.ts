import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { TemporaryGate } from '../../demo/stage.js';
import { parseConfig } from '../../policy/config/load.js';
import { createLogger } from '../logger.js';
import { runGate } from '../run-gate.js';

const SERVICE_SECTIONS = `
webhook: {addr: "127.0.0.1:0", secret_env: AGENT_TOKEN}
operators: [{name: admin, token_env: OPERATOR_TOKEN}, {name: scripted-reviewer, token_env: REVIEWER_TOKEN}]`;

/** Runs `use` against a real gate that reads none of the user's settings and leaves nothing behind. */
export async function withTemporaryGate(
  policy: string,
  use: (gate: TemporaryGate) => Promise<void>,
): Promise<void> {
  const { config } = parseConfig(policy + SERVICE_SECTIONS);
  const env = { AGENT_TOKEN: randomUUID(), OPERATOR_TOKEN: randomUUID(), REVIEWER_TOKEN: randomUUID() };
  const folder = mkdtempSync(join(tmpdir(), 'sallyport-demo-'));
  config.state.path = join(folder, 'state.db');
  try {
    const gate = await runGate({ config, env, logger: createLogger('error') });
    await use({
      url: gate.url,
      agentToken: env.AGENT_TOKEN,
      operatorToken: env.OPERATOR_TOKEN,
      reviewerToken: env.REVIEWER_TOKEN,
    }).finally(gate.close);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
