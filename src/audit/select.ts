import { type Command, InvalidArgumentError } from 'commander';
import { parseSinceMs } from '../cli/options.js';
import { placeOf } from '../store/receipts/chain.js';
import type { ReceiptOrder } from '../store/store.js';
import { durationMs } from '../wire/fields.js';
import type { Receipt, ReceiptBody } from '../wire/receipt.js';
import { PIPELINE } from './draftcat.js';
import { bodyOf, type Entry, type Ledger } from './ledger.js';

export interface Filters {
  tool?: string;
  agent?: string;
  action?: string;
  pipeline?: string;
  /** An instant, in milliseconds. */
  since?: number;
  limit?: number;
  unreported?: boolean;
}

export function withFilters(command: Command): Command {
  return command
    .option('--tool <name>', "only this tool's")
    .option('--agent <name>', "only this agent's")
    .option('--action <id>', "only this action's")
    .option(
      '--since <when>',
      'only from then on: 24h, 2031-04-09 (UTC) or 2031-04-09T08:00:00Z',
      parseSinceMs,
    )
    .option('--pipeline <name>', `only this pipeline's; all belong to ${PIPELINE}`)
    .option('--limit <count>', 'only the newest so many (default: all)', parseLimit);
}

export function isFiltered({ tool, agent, action, since, unreported }: Filters): boolean {
  return [tool, agent, action, since, unreported].some((filter) => filter !== undefined);
}

/** The receipts that pass the filters and `keep`. A limit always takes the newest. */
export async function* select(
  ledger: Ledger,
  filters: Filters,
  first: ReceiptOrder,
  keep: (entry: Entry) => boolean = () => true,
): AsyncGenerator<Entry> {
  if (first === 'oldest' && filters.limit !== undefined) {
    const newest: Entry[] = [];
    for await (const entry of select(ledger, filters, 'newest', keep)) newest.push(entry);
    yield* newest.reverse();
    return;
  }
  const isWanted = filters.unreported ? unreportedFinder() : () => true;
  let count = 0;
  for await (const receipt of candidates(ledger, filters, first)) {
    const body = bodyOf(receipt);
    if (!isWanted(body) || !matches(filters, body)) continue;
    if (filters.unreported && filters.since !== undefined && (await hasOutcome(ledger, body))) continue;
    const entry = await ledger.entryOf(receipt, body);
    if (!keep(entry)) continue;
    yield entry;
    count += 1;
    if (count === filters.limit) return;
  }
}

/** Every receipt that could pass the filters, found by an index where one serves. */
async function* candidates(
  ledger: Ledger,
  { action, since }: Filters,
  first: ReceiptOrder,
): AsyncGenerator<Receipt> {
  const { store, loaded } = ledger;
  if (action === undefined) return yield* store.receipts(first, { sinceMs: since });
  const holding = `"action_id":${JSON.stringify(action)}`;
  const known = await receiptsOfSteps(ledger, action);
  if (!known) return yield* store.receipts(first, { sinceMs: since, holding });

  // Retention frees an id before it prunes all of its receipts, so an earlier action may have left some.
  const retentionMs = durationMs(loaded.config.state.retention);
  const earlier: Receipt[] = [];
  if (retentionMs > 0) {
    for await (const receipt of store.receipts('oldest', {
      beforeMs: known.askedAtMs - retentionMs,
      holding,
    }))
      if (!known.receipts.some(({ hash }) => hash === receipt.hash)) earlier.push(receipt);
  }
  const all = [...earlier, ...known.receipts];
  yield* first === 'oldest' ? all : all.reverse();
}

/** The receipts that an action's steps name, oldest first. Nothing, if it is gone or cannot account for them all. */
async function receiptsOfSteps(
  { store }: Ledger,
  actionId: string,
): Promise<{ receipts: Receipt[]; askedAtMs: number } | undefined> {
  const action = await store.read((view) => view.action(actionId));
  // A damaged action has lost its hashes, and its earlier steps with them.
  if (!action?.binding.bindingHash || action.history.length === 0) return undefined;
  const receipts: Receipt[] = [];
  for (const step of action.history) {
    const place = placeOf(String(step?.receiptId));
    const receipt = place && (await store.receiptAt(place));
    if (!receipt || bodyOf(receipt).action_id !== actionId) return undefined;
    receipts.push(receipt);
  }
  return { receipts, askedAtMs: action.askedAtMs };
}

/** A clock that was set back can date an outcome before its consume, and so outside `since`. */
async function hasOutcome({ store }: Ledger, { action_id: actionId = '' }: ReceiptBody): Promise<boolean> {
  const action = await store.read((view) => view.action(actionId));
  return action?.history.some((step) => step?.event === 'complete') === true;
}

function matches({ tool, agent, action, pipeline = PIPELINE, since }: Filters, body: ReceiptBody): boolean {
  return (
    pipeline === PIPELINE &&
    (tool === undefined || body.tool === tool) &&
    (agent === undefined || body.agent === agent) &&
    (action === undefined || body.action_id === action) &&
    (since === undefined || Date.parse(body.decided_at) >= since)
  );
}

/** Fed newest first, it meets each outcome before its consume, and so remembers only those in between. */
function unreportedFinder(): (body: ReceiptBody) => boolean {
  const reported = new Set<string | undefined>();
  return ({ decision, action_id }) => {
    if (decision === 'outcome') reported.add(action_id);
    return decision === 'consume' && !reported.delete(action_id);
  };
}

function parseLimit(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('It must be a whole number, 1 or more.');
  return Number(text);
}
