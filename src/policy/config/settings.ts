import { SallyportError } from '../../wire/errors.js';
import { durationMs } from '../../wire/fields.js';
import type { Setup } from './load.js';
import type { Config } from './schema.js';
import { parseAddress, WebhookSchema } from './service.js';

/** How the service runs, as opposed to what it decides. */
export interface Settings {
  host: string;
  port: number;
  maxBodyBytes: number;
  maxSkewMs: number;
  requireSignature: boolean;
  shutdownGraceMs: number;
  statePath: string;
  /** Other replicas may use the same store. */
  isShared: boolean;
}

export function settingsOf({ webhook, timeouts, state }: Config): Settings {
  const address = parseAddress(webhook.addr);
  if (!address) throw new SallyportError('bad_setup', '`webhook.addr` must be host:port');
  const fields = WebhookSchema.properties;
  return {
    ...address,
    maxBodyBytes: webhook.max_body_bytes || fields.max_body_bytes.default,
    maxSkewMs: 1000 * (webhook.max_skew_seconds || fields.max_skew_seconds.default),
    requireSignature: webhook.require_signature,
    shutdownGraceMs: durationMs(timeouts.shutdown_grace),
    statePath: state.path,
    isShared: state.url_env !== undefined,
  };
}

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
