import { credentialsOf } from '../../policy/config/credentials.js';
import type { LoadedConfig } from '../../policy/config/load.js';
import { gateUrlOf } from '../operator-access.js';
import { checkReady, readFreeze } from '../operator-client.js';
import { type Finding, ok, warn } from './check.js';

export async function checkGate({ config, env }: LoadedConfig): Promise<Finding[]> {
  const url = gateUrlOf(config, env);
  await checkReady(url);
  const [operator] = credentialsOf(config, env).operators;
  const freeze = operator && (await readFreeze({ url, token: operator.token }));
  if (freeze?.frozen) return [warn(`frozen by ${freeze.by} since ${freeze.at}`, 'sallyport gate unfreeze')];
  return [ok(`ready at ${url}`)];
}
