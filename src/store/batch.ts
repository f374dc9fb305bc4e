/**
 * A batch holds the reads and writes of one commit in memory, for every database. A row is read once however
 * many commands need it, and a total that they all change is written once.
 */

import type { ReceiptFacts } from '../wire/receipt.js';
import type { Scan } from './buffered-rows.js';
import { BufferedRows } from './buffered-rows.js';
import { unavailable } from './failures.js';
import type { ChainHead, Place, Signer } from './receipts/chain.js';
import { nextLink } from './receipts/chain.js';
import type { ActionRow, RecordRow } from './rows.js';
import { actionOf, recordOf, rowOf } from './rows.js';
import type { DatedReceipt, StoredAction, Table, Transaction } from './store.js';

/** What a batch reads committed rows through. Each method gives the first `size` rows of its order, or all. */
export interface Source {
  action(actionId: string): ActionRow | undefined;
  /** `open` ones by their deadlines, and `pending` ones by the times of their asks. */
  actions(which: 'open' | 'pending', size: number): ActionRow[];
  record(table: string, key: string): RecordRow | undefined;
  /** By key, expired ones too. */
  records(table: string, range: KeyRange, size: number): RecordRow[];
  counters(group: string): [name: string, count: number][];
  /** Throws if the database cannot index this key. */
  checkKey?(key: string): void;
}

/** The keys that start with `prefix`, from `from` on. */
export interface KeyRange {
  prefix: string;
  from: string;
}

/** Where a batch's receipts go. */
interface ChainWriter {
  signer: Signer;
  /** The last committed link. */
  head(): ChainHead;
}

export type Count = [group: string, name: string, by: number];

/** How one piece of work ended. Calling it gives what the work returned, or throws what it threw. */
export type Ending<Result = unknown> = () => Result;

const ACTION_ORDERS: Record<'open' | 'pending', Pick<Scan<ActionRow>, 'holds' | 'compare'>> = {
  open: {
    holds: ({ state }) => state === 'pending' || state === 'allowed',
    compare: (left, right) => left.expiresAtMs - right.expiresAtMs || placeOf(left) - placeOf(right),
  },
  pending: {
    holds: ({ state }) => state === 'pending',
    compare: (left, right) => left.askedAtMs - right.askedAtMs || placeOf(left) - placeOf(right),
  },
};

/** The search for overdue actions starts with this many rows, and grows by this factor while all are overdue. */
const GROWTH = 16;

export class Batch {
  readonly actions: BufferedRows<ActionRow>;
  readonly tables = new Map<string, BufferedRows<RecordRow>>();
  readonly receipts: DatedReceipt[] = [];
  readonly prunedThrough: Place[] = [];
  /** JSON, for other replicas. */
  readonly messages: string[] = [];
  readonly counts: Count[] = [];
  private readonly undo: (() => void)[] = [];

  constructor(
    readonly source: Source,
    readonly chain?: ChainWriter,
  ) {
    this.actions = new BufferedRows((actionId) => source.action(actionId), this.undo);
  }

  table(name: string): BufferedRows<RecordRow> {
    let rows = this.tables.get(name);
    if (!rows) {
      rows = new BufferedRows((key) => this.source.record(name, key), this.undo);
      this.tables.set(name, rows);
    }
    return rows;
  }

  /** Work that throws leaves the batch as it found it. */
  run<Result>(work: (transaction: Transaction) => Result, nowMs: number): Ending<Result> {
    const lists = [this.receipts, this.prunedThrough, this.messages, this.counts];
    const lengths = lists.map(({ length }) => length);
    this.undo.length = 0;
    try {
      const result = work(new BatchTransaction(this, nowMs));
      return () => result;
    } catch (error) {
      while (this.undo.length > 0) this.undo.pop()?.();
      for (const [index, list] of lists.entries()) list.length = lengths[index] ?? 0;
      return () => {
        throw error;
      };
    }
  }

  /** One count for each counter that the batch moved. */
  summedCounts(): Count[] {
    const groups = new Map<string, Map<string, number>>();
    for (const [group, name, by] of this.counts) {
      const sums = groups.get(group) ?? new Map<string, number>();
      groups.set(group, sums.set(name, (sums.get(name) ?? 0) + by));
    }
    return [...groups].flatMap(([group, sums]) =>
      [...sums].filter(([, by]) => by !== 0).map(([name, by]): Count => [group, name, by]),
    );
  }
}

class BatchTransaction implements Transaction {
  constructor(
    private readonly batch: Batch,
    readonly nowMs: number,
  ) {}

  action(actionId: string): StoredAction | undefined {
    const row = this.batch.actions.get(actionId);
    return row && actionOf(row);
  }

  overdueActionIds(limit: number): string[] {
    // A shared database reads its clock after the rows, so no query can leave out those that are not due.
    for (let size = GROWTH; ; size *= GROWTH) {
      const overdue = this.scanActions('open', Math.min(size, limit)).filter(
        (row) => row.expiresAtMs <= this.nowMs,
      );
      if (overdue.length < size) return overdue.map(({ key }) => key);
    }
  }

  openActionIds(): string[] {
    return this.scanActions('open', Infinity).map(({ key }) => key);
  }

  pendingActionIds(): string[] {
    return this.scanActions('pending', Infinity).map(({ key }) => key);
  }

  get<Value>(table: Table<Value>, key: string): Value | undefined {
    const row = this.batch.table(table.name).get(key);
    return row && this.isLive(row) ? recordOf(table, row.value) : undefined;
  }

  peek<Value>(table: Table<Value>, key: string): Readonly<Value> | undefined {
    const row = this.batch.table(table.name).get(key);
    if (!row || !this.isLive(row)) return undefined;
    row.parsed ??= recordOf(table, row.value);
    return row.parsed as Value;
  }

  list<Value>(table: Table<Value>, prefix = '', limit = Infinity, after?: string): [string, Value][] {
    return this.scanRecords(table, prefix, limit, after).map(({ key, value }) => [
      key,
      recordOf(table, value),
    ]);
  }

  keys(table: Table<unknown>, prefix = '', limit = Infinity): string[] {
    return this.scanRecords(table, prefix, limit).map(({ key }) => key);
  }

  counters(group: string): [name: string, count: number][] {
    return this.batch.source.counters(group);
  }

  saveAction(action: StoredAction): void {
    const { actions, source } = this.batch;
    const { actionId } = action.binding;
    source.checkKey?.(actionId);
    actions.set(actionId, rowOf(action, actions.get(actionId)?.id));
  }

  deleteAction(actionId: string): void {
    this.batch.actions.set(actionId, undefined);
  }

  put<Value>(table: Table<Value>, key: string, value: Value, expiresAtMs?: number): void {
    this.batch.source.checkKey?.(key);
    this.batch
      .table(table.name)
      .set(key, { key, value: JSON.stringify(value), expiresAtMs: expiresAtMs ?? null });
  }

  delete(table: Table<unknown>, key: string): void {
    this.batch.table(table.name).set(key, undefined);
  }

  count(group: string, name: string, by: number): void {
    this.batch.source.checkKey?.(name);
    this.batch.counts.push([group, name, by]);
  }

  appendReceipt(facts: ReceiptFacts): string {
    const { chain, receipts } = this.batch;
    if (!chain) throw unavailable('it was opened for reading');
    const link = nextLink(chain.signer, receipts.at(-1) ?? chain.head(), facts, this.nowMs);
    receipts.push(link);
    return link.receiptId;
  }

  deleteReceipts(through: Place): void {
    this.batch.prunedThrough.push(through);
  }

  announce(message: unknown): void {
    this.batch.messages.push(JSON.stringify(message));
  }

  private isLive({ expiresAtMs }: RecordRow): boolean {
    return expiresAtMs === null || expiresAtMs > this.nowMs;
  }

  private scanActions(which: 'open' | 'pending', limit: number): ActionRow[] {
    const { actions, source } = this.batch;
    return actions.scan(
      { name: which, read: (size) => source.actions(which, size), ...ACTION_ORDERS[which] },
      limit,
    );
  }

  private scanRecords({ name }: Table<unknown>, prefix: string, limit: number, after?: string): RecordRow[] {
    // Nothing lies between a key and that key with the lowest character added.
    const from = after !== undefined && compareKeys(after, prefix) >= 0 ? `${after}\0` : prefix;
    const scan: Scan<RecordRow> = {
      name: from === prefix ? `from ${prefix}` : JSON.stringify([prefix, from]),
      read: (size) => this.batch.source.records(name, { prefix, from }, size),
      holds: (row) =>
        this.isLive(row) &&
        row.key.startsWith(prefix) &&
        (from === prefix || compareKeys(row.key, from) >= 0),
      compare: (left, right) => compareKeys(left.key, right.key),
    };
    return this.batch.table(name).scan(scan, limit);
  }
}

/** A new action comes after every stored one. */
function placeOf({ id = Number.MAX_SAFE_INTEGER }: ActionRow): number {
  return id;
}

/** Databases keep keys in the order of their UTF-8 bytes. JavaScript's own order differs beyond U+FFFF. */
function compareKeys(left: string, right: string): number {
  return Buffer.compare(Buffer.from(left), Buffer.from(right));
}
