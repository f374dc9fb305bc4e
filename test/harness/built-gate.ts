import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect } from 'vitest';
import { sallyport, serve, tempFolder } from './cli.js';
import { gateClient } from './gate-client.js';

export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;
export const TOKENS = {
  SALLYPORT_TOKEN: 'agent-token-of-the-built-gate',
  SALLYPORT_OPERATOR_TOKEN: 'admin-token-of-the-built-gate',
  DEPUTY_TOKEN: 'deputy-token-of-the-built-gate',
  BILLING_TOKEN: 'billing-token-of-the-built-gate',
  INBOX_TOKEN: 'inbox-token-of-the-built-gate',
};
export const ADMIN = { name: 'admin', token_env: 'SALLYPORT_OPERATOR_TOKEN' };
export const DEPUTY = { name: 'deputy', token_env: 'DEPUTY_TOKEN' };

/** Noon, so that no test meets midnight by chance. */
const START_MS = Date.parse('2031-04-09T12:00:00Z');
const PRELOAD = fileURLToPath(new URL('shifted-clock.cjs', import.meta.url));

/** The built gate in a process of its own, driven only as its users can drive it. The test sets its clock. */
export async function builtGate(toolGate: object, sections: object = {}) {
  const folder = tempFolder();
  const shiftFile = join(folder, 'clock');
  const env = { ...TOKENS, NODE_OPTIONS: `--require "${PRELOAD}"`, CLOCK_SHIFT_FILE: shiftFile };
  let config = { webhook: { addr: '127.0.0.1:0' }, operators: [ADMIN], ...sections, tool_gate: toolGate };
  let shiftMs = START_MS - Date.now();

  function moveClock(byMs: number) {
    shiftMs += byMs;
    writeFileSync(`${shiftFile}.new`, String(shiftMs));
    renameSync(`${shiftFile}.new`, shiftFile);
  }
  function edit(nextToolGate = config.tool_gate, nextSections = {}) {
    config = { ...config, ...nextSections, tool_gate: nextToolGate };
    writeFileSync(join(folder, 'sallyport.yaml'), JSON.stringify(config));
  }

  moveClock(0);
  edit();
  let server = await serve(folder, { env });
  const client = gateClient(() => ({
    url: server.url,
    agentToken: TOKENS.SALLYPORT_TOKEN,
    operatorToken: TOKENS.SALLYPORT_OPERATOR_TOKEN,
  }));
  const ask = (call: object, options?) => client.ask({ mode: 'async', ...call }, options);

  return {
    ...client,
    ask,
    folder,
    moveClock,
    edit,
    now: () => Date.now() + shiftMs,
    /** Asks and consumes, and fails unless the call may run. */
    async spend(call: object) {
      const allowed = await ask(call);
      expect(await client.consume(allowed), allowed.reason).toMatchObject({ permit: 'execute' });
      return allowed;
    },
    async reload(...changes: Parameters<typeof edit>) {
      edit(...changes);
      const { status, text } = await client.request('/operator/reload', { method: 'POST' });
      expect(status, text).toBe(200);
    },
    stop: (signal?: NodeJS.Signals) => server.kill(signal),
    async start() {
      server = await serve(folder, { env });
    },
    cli: (...words: string[]) =>
      sallyport(words, { cwd: folder, env: { ...env, SALLYPORT_URL: server.url } }),
  };
}
