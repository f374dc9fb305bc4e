import { domainOf } from '../text/mailboxes.js';

interface WebAddress {
  /** With its port, unless that is the default. */
  host: string;
  /** Path, query and fragment as written: a respelled path can carry data to the server. */
  rest: string;
}

const PARTS = /^(?:(https?):\/\/|\/\/)?([^/?#:]+|\[[\da-f:.]+\])(?::(\d{1,5}))?([/?#][^\s\\]*)?$/i;
const IP_ADDRESS = /^(?:\d{1,3}(?:\.\d{1,3}){3}|\[.*\])$/;
const CLOSING = new Set(`.,;:!?)'"*’”…。`);

export function withoutClosingPunctuation(text: string): string {
  let end = text.length;
  while (CLOSING.has(text.charAt(end - 1))) end -= 1;
  return text.slice(0, end);
}

/** Nothing for a user name, a backslash, another scheme or anything else on which URL parsers may differ. */
export function webAddressOf(text: string): WebAddress | undefined {
  const [, scheme = '', name = '', port, rest = ''] =
    PARTS.exec(withoutClosingPunctuation(text.trim())) ?? [];
  const host = IP_ADDRESS.test(name) ? name.toLowerCase() : domainOf(name);
  if (!host) return undefined;
  const isDefault = port === undefined || port === (scheme.toLowerCase() === 'https' ? '443' : '80');
  return { host: isDefault ? host : `${host}:${port}`, rest: rest.replace(/^([^?#]*)\/(?=[?#]|$)/, '$1') };
}

/** What is no plain web address equals only itself. */
export function canonicalUrl(text: string): string {
  const address = webAddressOf(text);
  return address ? address.host + address.rest : `as written ${text}`;
}
