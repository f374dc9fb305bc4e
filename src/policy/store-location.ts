import { SallyportError } from '../wire/errors.js';
import type { Setup } from './load-config.js';

/** Where the store is. A URL may hold a password, so a message names only its variable. */
export function storeLocationOf({ config: { state }, env }: Setup): { path: string } | { url: string } {
  if (state.url_env === undefined) return { path: state.path };
  const url = env[state.url_env]?.trim();
  const source = `${state.url_env}, which \`state.url_env\` names,`;
  const example = 'such as postgres://sallyport:PASSWORD@HOST/sallyport';
  if (!url) throw new SallyportError('bad_setup', `${source} is not set\n  set it to a URL, ${example}`);
  if (!/^postgres(ql)?:\/\//i.test(url))
    throw new SallyportError('bad_setup', `${source} must hold a PostgreSQL URL, ${example}`);
  if (!env.SALLYPORT_MASTER_KEY) {
    const help = 'give every replica the same 64 hex digits, such as `openssl rand -hex 32` prints';
    throw new SallyportError('bad_setup', `\`state.url_env\` needs SALLYPORT_MASTER_KEY\n  ${help}`);
  }
  return { url };
}
