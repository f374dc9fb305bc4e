import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse, stringify } from 'yaml';
import { sallyport, serve, tempFolder } from '../harness/cli.js';
import { AGENT_TOKEN, OPERATOR_TOKEN } from '../harness/gate.js';
import { gateClient } from '../harness/gate-client.js';

export const MASTER_KEY = '7c'.repeat(32);
export const TOKENS = { SALLYPORT_TOKEN: AGENT_TOKEN, SALLYPORT_OPERATOR_TOKEN: OPERATOR_TOKEN };
const CONFIG = `
operators: [{name: admin, token_env: SALLYPORT_OPERATOR_TOKEN}]
timeouts: {operator_approval: 1h}
tool_gate:
  tools: [{name: read}, {name: send, require_approval: true}]
`;

/** Points the config in `folder` at the database `url`, and gives the ways to run commands and gates there. */
export function onPostgres(url: string, folder = tempFolder({ 'sallyport.yaml': CONFIG }), key = MASTER_KEY) {
  const path = join(folder, 'sallyport.yaml');
  const state = { url_env: 'DATABASE_URL', keep_arguments: '1h' };
  writeFileSync(path, stringify({ ...parse(readFileSync(path, 'utf8')), state }));
  const env = { ...TOKENS, DATABASE_URL: url, SALLYPORT_MASTER_KEY: key };
  return {
    folder,
    run: (words: string, changes = {}) =>
      sallyport(words.split(' '), { cwd: folder, env: { ...env, ...changes } }),
    async serve(changes = {}) {
      const { url, kill } = await serve(folder, { env: { ...env, ...changes } });
      return {
        ...gateClient(() => ({ url, agentToken: AGENT_TOKEN, operatorToken: OPERATOR_TOKEN })),
        stop: kill,
      };
    },
  };
}
