import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { createClient } from '../../client/gate-client.js';
import { DEFAULT_FILES, loadConfig } from '../../policy/config/load.js';
import { SallyportError } from '../../wire/errors.js';
import { userConfigFolder } from '../init/places.js';
import { gateUrlOf } from '../operator-access.js';

export interface Connection {
  url: string;
  token: string;
  tokenFile: string;
  /** Where the address and the token came from. */
  source: string;
}

/** How a hook will reach the gate: from a config, or with none, from the environment. */
export function findConnection(configPath?: string): Connection {
  const folder = userConfigFolder();
  const file =
    configPath ?? [...DEFAULT_FILES, join(folder, DEFAULT_FILES[0])].find((path) => existsSync(path));
  const access = file === undefined ? fromEnvironment(folder) : fromConfig(file);
  // An address or a token that the hook's client refuses would block every prompt, so it throws now.
  createClient(access);
  // A file for each gate, so that installing for one does not lock out the projects of another.
  const name = createHash('sha256').update(access.url).digest('hex').slice(0, 8);
  return { ...access, tokenFile: join(folder, `agent-${name}.token`) };
}

function fromConfig(file: string): Omit<Connection, 'tokenFile'> {
  const { config, env } = loadConfig(file);
  const { require_caller: requiresCaller, run_token_env: runVariable, callers } = config.tool_gate;
  const refuse = (problem: string): never => {
    throw new SallyportError('bad_setup', `${file}: ${problem}`);
  };
  if (runVariable)
    refuse(
      'hooks cannot open runs under `tool_gate.run_token_env`, because the agent can read any token of theirs',
    );

  const variable = requiresCaller ? 'SALLYPORT_TOKEN' : config.webhook.secret_env;
  const token = env[variable]?.trim() || refuse(`set ${variable} to the token that the hook should use`);
  const holdsToken = ({ token_env: name }: { token_env: string }): boolean => env[name]?.trim() === token;
  if (config.operators.some(holdsToken))
    refuse(`${variable} holds an operator's token, so an agent could approve itself`);
  if (requiresCaller && !callers.some(holdsToken))
    refuse(`set ${variable} to the token of one of \`tool_gate.callers\``);
  return { url: gateUrlOf(config, env), token, source: resolve(file) };
}

function fromEnvironment(folder: string): Omit<Connection, 'tokenFile'> {
  const url = process.env.SALLYPORT_URL?.trim();
  const token = process.env.SALLYPORT_TOKEN?.trim();
  if (url && token) return { url, token, source: 'the environment' };
  throw new SallyportError(
    'bad_setup',
    `no config file here or in ${folder}
  make one with \`sallyport init --preset coding\`, name one with --config, or set SALLYPORT_URL and SALLYPORT_TOKEN`,
  );
}
