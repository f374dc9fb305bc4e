import { domainToASCII } from 'node:url';
import emailAddresses from 'email-addresses';
import type { Json } from '../../wire/json.js';

interface Mailbox {
  /** Without its quotes. */
  local: string;
  /** As `domainOf` gives it. */
  domain: string;
}

/** A flaw continues "the value ...", and holds nothing of the value. */
type Mailboxes = { mailboxes: Mailbox[] } | { flaw: string };

const MOST_MAILBOXES = 256;
const MOST_CHARACTERS = 65_536;
/** With its display name. The parser's time grows faster than its input, so it gets one at a time. */
const LONGEST_MAILBOX = 320;
/** Room for any spelling of a DNS name. Converting one takes quadratic time. */
const LONGEST_DOMAIN_TEXT = 1024;
const CONTROL = /[\p{Cc}\p{Cs}\u2028\u2029]/u;
/** Colons are left out, as mailers differ on groups and source routes; so are nested comments. */
const ENTRY = /((?:"(?:[^"\\]|\\.)*"|\([^()\\]*\)|[^"(,:])*)(?:,|$)/gy;
/** Most addresses have this form, for which the parser would take longer than the whole rest of an ask. */
const PLAIN_ADDRESS = /^([\w+-]+(?:\.[\w+-]+)*)@([a-zA-Z0-9-]+(?:\.[a-zA-Z0-9-]+)*)$/;
const FINAL_DOT = /(?<=[\p{L}\p{N}])\.(?=>?$)/u;
const NOT_ADDRESSES = { flaw: 'is not a list of email addresses' };
const LABEL = /^(?!-)[a-z0-9-]{1,63}(?<!-)$/;

/** Every mailbox in an address list, or in an array of address lists. */
export function mailboxesOf(value: Json): Mailboxes {
  const lists = Array.isArray(value) ? value : [value];
  if (!lists.every((list) => typeof list === 'string')) return { flaw: 'is not text or a list of texts' };
  if (lists.reduce((sum, list) => sum + list.length, 0) > MOST_CHARACTERS)
    return { flaw: `is longer than ${MOST_CHARACTERS} characters` };
  if (lists.some((list) => CONTROL.test(list)))
    return { flaw: 'holds a line break or another control character' };
  const split = lists.map(entriesOf);
  if (!split.every((entries) => entries !== undefined)) return NOT_ADDRESSES;
  const entries = split.flat();
  if (entries.length > MOST_MAILBOXES) return { flaw: `has more than ${MOST_MAILBOXES} addresses` };
  if (entries.some((entry) => entry.length > LONGEST_MAILBOX))
    return { flaw: `has an address longer than ${LONGEST_MAILBOX} characters` };
  const mailboxes: Mailbox[] = [];
  for (const entry of entries) {
    const mailbox = mailboxOf(entry);
    if (!mailbox) return NOT_ADDRESSES;
    mailboxes.push(mailbox);
  }
  return { mailboxes };
}

/** A DNS name in lower-case ASCII, without a final dot. An IP address or a wildcard has none. */
export function domainOf(text: string): string | undefined {
  if (text.length > LONGEST_DOMAIN_TEXT) return undefined;
  // `domainToASCII` reads a URL's host: it would decode `%2e` and stop at a `/`.
  if (!/^[\p{L}\p{M}\p{N}.-]+$/u.test(text)) return undefined;
  const domain = domainToASCII(text).replace(/\.$/, '');
  const sound = domain.length <= 253 && domain.split('.').every((label) => LABEL.test(label));
  return sound && !/^[\d.]+$/.test(domain) ? domain : undefined;
}

/** A mail server may forward `a%other.test@acme.test` to the host in the local part. */
export function mayBeRelayed(local: string): boolean {
  return /[@%!]/.test(local);
}

export function isWithinDomain(domain: string, parent: string): boolean {
  return domain === parent || domain.endsWith(`.${parent}`);
}

/** What stands between the commas that are outside quotes and comments. */
function entriesOf(list: string): string[] | undefined {
  const matches = [...list.matchAll(ENTRY)];
  if (matches.at(-1)?.index !== list.length) return undefined;
  const entries = matches.map(([, entry = '']) => entry.replace(/ +/g, ' ').trim()).filter(Boolean);
  return entries.length > 0 ? entries : undefined;
}

function mailboxOf(entry: string): Mailbox | undefined {
  const [, plainLocal, plainDomain = ''] = PLAIN_ADDRESS.exec(entry) ?? [];
  if (plainLocal !== undefined) return withDomain(plainLocal, plainDomain);
  const parsed = emailAddresses.parseOneAddress({ input: entry.replace(FINAL_DOT, ''), rfc6532: true });
  if (parsed?.type !== 'mailbox') return undefined;
  // As written, because the parser joins `other.test .acme.test` into one name and a mailer may not.
  return withDomain(parsed.local, parsed.parts.domain.tokens.replace(/\([^()]*\) *$/, '').trim());
}

function withDomain(local: string, domainText: string): Mailbox | undefined {
  const domain = domainOf(domainText);
  return domain === undefined ? undefined : { local, domain };
}
