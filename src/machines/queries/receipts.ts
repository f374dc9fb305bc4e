import type { ChainHead } from '../../store/receipts/chain.js';
import { CHAIN_OF, type DatedReceipt } from '../../store/store.js';
import { SallyportError } from '../../wire/errors.js';
import type { ChainReport, ReceiptList, ShownReceipt } from '../../wire/inspection/receipts.js';
import type { Receipt, ReceiptBody } from '../../wire/receipt.js';
import type { Supervisor } from '../supervisor.js';
import type { Auditor } from './auditor.js';

interface ReceiptQuery {
  /** Text to find in any value of a receipt, in any letter case. */
  text?: string;
  decision?: string;
  limit: number;
  after?: string;
}

/** The most receipts that a search looks at for one page. */
const STRETCH = 1000;
/** A cursor has one sequence number for each chain, below which the next page starts. */
const CURSOR = /^\d{1,14}(\.\d{1,14})+$/;
const MOST_CHANGES = 100;
/** The search stops at this depth, because a tampered receipt may nest without end. No real one is as deep. */
const SEARCH_DEPTH = 8;

const UNREADABLE: ReceiptBody = {
  receipt_id: '',
  decided_at: '',
  decision: 'damaged',
  reason: 'this receipt cannot be read',
};

/** A page of all chains, merged by time, newest first. Each receipt on it is checked. */
export async function listReceipts(
  { store, auditor }: Supervisor,
  query: ReceiptQuery,
): Promise<ReceiptList> {
  if (query.after !== undefined && !CURSOR.test(query.after))
    throw new SallyportError('bad_input', 'this cursor is not from a listing of receipts');
  const places = query.after?.split('.').map(Number);
  const chains = (await store.chains()).slice(0, places?.length);
  const stretch = query.text || query.decision ? STRETCH : query.limit;
  const unread = await Promise.all(
    chains.map((chain, index) =>
      store.links({ chain, first: 'newest', after: places?.[index], limit: stretch + 1 }),
    ),
  );

  const isWanted = sieveFor(query);
  const receipts: ShownReceipt[] = [];
  for (let seen = 0; seen < stretch && receipts.length < query.limit; seen += 1) {
    const links = unread.reduce((left, right) => (timeOf(right) > timeOf(left) ? right : left));
    const link = links.shift();
    if (!link) break;
    if (isWanted(link)) receipts.push(await checkedReceiptOf(auditor, link, links[0]));
  }
  const next = unread.map(([link]) => (link ? link.sequence + 1 : 0)).join('.');
  return { receipts, next: unread.some((links) => links.length > 0) ? next : undefined };
}

/** Reports how far each chain is verified. `afresh` begins to verify them all again from their start. */
export async function chainReport({ auditor }: Supervisor, how?: { afresh: boolean }): Promise<ChainReport> {
  return { chains: await auditor.report(how) };
}

/** Lists the command line's receipts since `after`. A shared store needs none, because it carries the events. */
export async function cliChanges(
  { store }: Supervisor,
  { after }: { after?: number },
): Promise<{ receipts: ShownReceipt[]; last: number }> {
  if (store.isShared) return { receipts: [], last: 0 };
  const chain = CHAIN_OF.cli;
  const links = await store.links(
    after === undefined
      ? { chain, first: 'newest', limit: 1 }
      : { chain, first: 'oldest', after, limit: MOST_CHANGES },
  );
  return {
    receipts: after === undefined ? [] : links.map((link) => shownReceiptOf(link)),
    last: links.at(-1)?.sequence ?? after ?? 0,
  };
}

function timeOf([link]: DatedReceipt[]): number {
  return link?.atMs ?? Number.NEGATIVE_INFINITY;
}

/** Makes the test for a search. It looks at the raw text first, which saves parsing most receipts. */
function sieveFor({ text = '', decision }: ReceiptQuery): (link: DatedReceipt) => boolean {
  const wanted = text.toLowerCase();
  const spelled = JSON.stringify(wanted).slice(1, -1);
  const field = decision ? `"decision":${JSON.stringify(decision)}` : '';
  const holds = (value: unknown, depth: number): boolean =>
    typeof value === 'string'
      ? value.toLowerCase().includes(wanted)
      : depth > 0 && Object.values(value ?? {}).some((inner) => holds(inner, depth - 1));
  return (link) =>
    link.body.includes(field) &&
    link.body.toLowerCase().includes(spelled) &&
    holds(shownReceiptOf(link), SEARCH_DEPTH);
}

/** A receipt for a person to read, which says so if it fails its check. `previous` is the link before it. */
export async function checkedReceiptOf(
  auditor: Auditor,
  link: Receipt,
  previous?: ChainHead,
): Promise<ShownReceipt> {
  const fault = await auditor.faultOf(link, previous);
  if (!fault) return shownReceiptOf(link);
  // An unverified body may have any shape, so only its text fields are kept, as valid Unicode.
  const texts = Object.entries(parse(link.body) ?? {}).flatMap(([name, value]) =>
    typeof value === 'string' && name !== 'findings' ? [[name, Buffer.from(value).toString()]] : [],
  );
  const isAfterGap = fault.kind === 'removed';
  return {
    ...shownReceiptOf(link, Object.fromEntries(texts)),
    fault: {
      kind: isAfterGap ? 'after_gap' : 'altered',
      problem: isAfterGap ? gapBetween(fault.sequence, link) : fault.message,
    },
  };
}

/** A receipt as it is stored, unchecked. One that cannot be read is still listed, so that it hides no other. */
function shownReceiptOf(link: Receipt, fields = parse(link.body)): ShownReceipt {
  const { chain, sequence, hash, signature } = link;
  return { ...UNREADABLE, ...fields, chain, sequence, hash, signature };
}

function gapBetween(first: number, { chain, sequence }: Receipt): string {
  const missing =
    first === sequence - 1
      ? `receipt ${first} of chain ${chain} is`
      : `receipts ${first} to ${sequence - 1} of chain ${chain} are`;
  return `${missing} missing, so receipt ${sequence} cannot be checked`;
}

function parse(body: string): Partial<ReceiptBody> | undefined {
  try {
    const fields: unknown = JSON.parse(body);
    return fields && typeof fields === 'object' && !Array.isArray(fields) ? fields : undefined;
  } catch {
    return undefined;
  }
}
