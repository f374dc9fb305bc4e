import { SallyportError } from '../wire/errors.js';
import { durationMs } from '../wire/fields.js';
import type { Config } from './config-schema.js';
import { parseAddress, WebhookSchema } from './sections/service.js';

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
