/** The values that the operator vouches for. */
import { domainOf } from '../text/mailboxes.js';
import { webAddressOf } from './url.js';
import { type Value, valuesOf } from './values.js';

/** `%`, `!` and a quoted `@` ask some mail servers to pass the message on. */
const PLAIN_MAILBOX = /^[^%!@]+@([^@]+)$/;
/** As in a redirect, or in two links that a reader would take apart, such as `[a](one.test/a)two.test`. */
const FURTHER_LINK = /(?:\/|%2f|%252f){2}|https?(?::|%3a)|www\.|\)[^/)]{0,253}[\p{L}\p{N}]\.\p{L}{2}/iu;

export function isKnowable(kind: string, entry: string): boolean {
  if (kind === 'url') return webAddressOf(entry) !== undefined;
  if (kind === 'email' && entry.startsWith('@')) return domainOf(entry.slice(1)) !== undefined;
  return valuesOf(kind, entry) !== undefined;
}

export function compileKnown(known: Record<string, string[]>): (value: Value) => boolean {
  const keys = new Set(
    Object.entries(known).flatMap(([kind, entries]) => entries.flatMap((entry) => keysOf(kind, entry))),
  );
  return (value) => keys.has(`${value.kind} ${value.canonical}`) || keys.has(widerKeyOf(value));
}

function keysOf(kind: string, entry: string): string[] {
  if (kind === 'email' && entry.startsWith('@')) return [`email @${domainOf(entry.slice(1))}`];
  return (valuesOf(kind, entry) ?? []).map(({ canonical }) => `${kind} ${canonical}`);
}

/** The entry for a whole domain or host that would cover this value. */
function widerKeyOf({ kind, canonical, written }: Value): string {
  if (kind === 'email') return `email @${PLAIN_MAILBOX.exec(canonical)?.[1] ?? ''}`;
  const address = kind === 'url' ? webAddressOf(written) : undefined;
  return address && !FURTHER_LINK.test(address.rest) ? `url ${address.host}` : '';
}
