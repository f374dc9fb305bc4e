import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { sallyport, serve, tempFolder } from '../harness/cli.js';
import { gateClient } from '../harness/gate-client.js';

export const CONFIG = `
webhook: {addr: "127.0.0.1:0"}
operators: [{name: admin, token_env: SALLYPORT_OPERATOR_TOKEN}]
tool_gate:
  tools:
    - {name: read}
    - {name: send, require_approval: true, allow_grants: true}
    - {name: wipe, require_approval: true}
# The store is not where it would be by default.
state:
  path: data/gate.db
`;

/** A real server process, a client for it, and the command line in its folder. */
export async function operatedGate(config = CONFIG, variables = '') {
  const dotEnv = `SALLYPORT_TOKEN=agent-one\nSALLYPORT_OPERATOR_TOKEN=admin-token-number-one\n${variables}`;
  const cwd = tempFolder({ 'sallyport.yaml': config, '.env': dotEnv });
  const server = await serve(cwd);
  return {
    ...server,
    ...gateClient(() => ({
      url: server.url,
      agentToken: 'agent-one',
      operatorToken: 'admin-token-number-one',
    })),
    cwd,
    run: (...words) => sallyport(words, { cwd, env: { SALLYPORT_URL: server.url } }),
    edit(file, from, to) {
      writeFileSync(join(cwd, file), readFileSync(join(cwd, file), 'utf8').replace(from, to));
    },
  };
}
