import { domainToASCII } from 'node:url';
import emailAddresses from 'email-addresses';
import type { Json } from '../../wire/json.js';

export interface Mailbox {
  /** Without its quotes. */
  local: string;
  /** As `domainOf` gives it. */
  domain: string;
}

/** A flaw continues "the value ...", and holds nothing of the value. */
export type Mailboxes = { mailboxes: Mailbox[] } | { flaw: string };

const MOST_MAILBOXES = 256;
const MOST_CHARACTERS = 65_536;
const CONTROL = /[\p{Cc}\p{Cs}\u2028\u2029]/u;
const QUOTE_OR_COMMENT = /"(?:[^"\\]|\\.)*"|\([^()\\]*\)|["(].*/g;
const FINAL_DOT = /(?<=[\p{L}\p{N}])\.(?= *(?:[>,]|$))/gu;
const LABEL = /^(?!-)[a-z0-9-]{1,63}(?<!-)$/;

/** Every mailbox in an address list, or in an array of address lists. */
export function mailboxesOf(value: Json): Mailboxes {
  const lists = Array.isArray(value) ? value : [value];
  if (!lists.every((list) => typeof list === 'string')) return { flaw: 'is not text or a list of texts' };
  if (lists.reduce((sum, list) => sum + list.length, 0) > MOST_CHARACTERS)
    return { flaw: `is longer than ${MOST_CHARACTERS} characters` };
  const mailboxes: Mailbox[] = [];
  for (const list of lists) {
    if (CONTROL.test(list)) return { flaw: 'holds a line break or another control character' };
    const parsed = parseList(list);
    if (!parsed) return { flaw: 'is not a list of email addresses' };
    mailboxes.push(...parsed);
    if (mailboxes.length > MOST_MAILBOXES) return { flaw: `has more than ${MOST_MAILBOXES} addresses` };
  }
  return { mailboxes };
}

/** A DNS name in lower-case ASCII, without a final dot. An IP address or a wildcard has none. */
export function domainOf(text: string): string | undefined {
  // `domainToASCII` reads a URL's host: it would decode `%2e` and stop at a `/`.
  if (!/^[\p{L}\p{M}\p{N}.-]+$/u.test(text)) return undefined;
  const domain = domainToASCII(text).replace(/\.$/, '');
  const sound = domain.length <= 253 && domain.split('.').every((label) => LABEL.test(label));
  return sound && !/^[\d.]+$/.test(domain) ? domain : undefined;
}

export function isWithinDomain(domain: string, parent: string): boolean {
  return domain === parent || domain.endsWith(`.${parent}`);
}

function parseList(list: string): Mailbox[] | undefined {
  // Groups and source routes, which mailers read differently, both need a colon. A nested comment
  // is left open here, and would make the parser backtrack.
  const bare = list.replace(QUOTE_OR_COMMENT, (part) => (/^(?:".*"|\([^()\\]*\))$/.test(part) ? '' : '('));
  if (/[:(]/.test(bare)) return undefined;
  const parsed = emailAddresses.parseAddressList({ input: list.replace(FINAL_DOT, ''), rfc6532: true });
  const mailboxes = parsed?.map(mailboxOf);
  return mailboxes?.every((mailbox) => mailbox !== undefined) ? mailboxes : undefined;
}

function mailboxOf(parsed: emailAddresses.ParsedMailbox | emailAddresses.ParsedGroup): Mailbox | undefined {
  if (parsed.type !== 'mailbox') return undefined;
  // As written, because the parser joins `other.test .acme.test` into one name and a mailer may not.
  const domain = domainOf(parsed.parts.domain.tokens.replace(/\([^()]*\) *$/, '').trim());
  return domain === undefined ? undefined : { local: parsed.local, domain };
}
