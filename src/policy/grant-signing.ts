import { SallyportError } from '../wire/errors.js';
import type { Config } from './config-schema.js';
import type { Environment } from './load-config.js';

export type GrantSigning = { format: 'dcg1'; secret: string } | { format: 'jws' };

/** How execution grants are signed, if they are. A secret is its variable's raw bytes, as in draftcat. */
export function grantSigningOf(config: Config, env: Environment): GrantSigning | undefined {
  const section = config.tool_gate.execution_grant;
  if (!section) return undefined;
  const variable = section.secret_env;
  if (variable === undefined) return { format: 'jws' };

  const read = (name: string): string => (Object.hasOwn(env, name) && env[name]) || '';
  const secret = read(variable);
  if (!secret.trim()) {
    const help =
      'put the key of `tool_gate.execution_grant` in the environment, or in .env beside the config';
    throw new SallyportError('bad_setup', `${variable} is not set: ${help}`);
  }
  const holders = [
    ...config.tool_gate.callers,
    ...config.operators,
    ...(config.metrics ? [config.metrics] : []),
  ];
  const tokenVariables = [config.webhook.secret_env, ...holders.map((holder) => holder.token_env)];
  const clash = tokenVariables.find((name) => read(name).trim() === secret.trim());
  if (clash !== undefined) {
    const message = `${variable} holds the same value as ${clash}, so that token could forge execution grants`;
    throw new SallyportError('bad_setup', message);
  }
  return { format: 'dcg1', secret };
}
