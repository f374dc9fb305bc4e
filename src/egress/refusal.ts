export type EgressRefusal =
  | 'bad_url'
  | 'host_not_allowed'
  | 'port_not_allowed'
  | 'address_not_public'
  | 'dns_failed'
  | 'dns_timeout'
  | 'downgrade'
  | 'too_many_redirects';

/** A hop that was not sent. Its message holds no path, query or header, where secrets travel. */
export class EgressError extends Error {
  override readonly name = 'EgressError';

  constructor(
    readonly code: EgressRefusal,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}
