/**
 * Work is synchronous, while the database answers later. A mirror therefore answers at once from what it has
 * fetched. Where it does not know, it guesses and notes what to fetch, and the work must run again.
 */

import type { Batch, KeyRange, Source } from '../batch.js';
import type { BufferedRows } from '../buffered-rows.js';
import type { ActionRow, RecordRow } from '../rows.js';
import type { Sql } from './connections.js';
import type { Footprint } from './locks.js';
import { encodeKey, selectActions, selectCounters, selectRecords } from './tables.js';

type Guesses<Row> = ReadonlyMap<string, Row | undefined>;
type SelectRange<Row> = (sql: Sql, limit: number | null) => Promise<Row[]>;

/** The records that the last batch read, by table. They are only the guesses for a first run, and decide nothing. */
export type Hints = Map<string, Guesses<RecordRow>>;

export class Mirror implements Source {
  private readonly actionRows = new MirroredRows<ActionRow>(selectActions);
  private readonly counterRows = new MirroredRows(selectCounters);
  private readonly tables = new Map<string, MirroredRows<RecordRow>>();
  readonly checkKey = encodeKey;

  constructor(private readonly hints: Hints = new Map()) {}

  action(actionId: string): ActionRow | undefined {
    return this.actionRows.get(actionId);
  }

  actions(which: 'open' | 'pending', size: number): ActionRow[] {
    return this.actionRows.scan(which, size, (sql, limit) => selectActions(sql, which, limit));
  }

  record(table: string, key: string): RecordRow | undefined {
    return this.table(table).get(key);
  }

  records(table: string, range: KeyRange, size: number): RecordRow[] {
    return this.table(table).scan(JSON.stringify(range), size, (sql, limit) =>
      selectRecords(sql, table, range, limit),
    );
  }

  counters(group: string): [name: string, count: number][] {
    return this.counterRows.get(group)?.counters ?? [];
  }

  get hasGuessed(): boolean {
    return this.all.some(({ hasGuessed }) => hasGuessed);
  }

  /** What a run did with each table, which says what it must lock. */
  footprintsOf(batch: Batch): Footprint[] {
    const footprint = (
      table: string,
      { read, isScanned }: MirroredRows<{ key: string }>,
      rows: BufferedRows<{ key: string }>,
    ): Footprint => ({
      table,
      read: [...read.keys()],
      written: [...rows.removed, ...rows.written.keys()],
      isScanned,
    });
    return [
      footprint('actions', this.actionRows, batch.actions),
      ...Array.from(batch.tables, ([name, rows]) => footprint(`shelf/${name}`, this.table(name), rows)),
    ];
  }

  /** Forgets what the last run asked for, and keeps what was fetched. */
  rewind(): void {
    for (const rows of this.all) rows.rewind();
  }

  /** Forgets what was fetched, since the locks that kept it true are gone. It is all fetched again. */
  distrust(): void {
    for (const rows of this.all) rows.distrust();
  }

  fetchMissing(sql: Sql): Promise<unknown> {
    return Promise.all(this.all.map((rows) => rows.fetchMissing(sql)));
  }

  leaveHints(): void {
    for (const [name, { read }] of this.tables) if (read.size > 0) this.hints.set(name, read);
  }

  private table(name: string): MirroredRows<RecordRow> {
    const rows =
      this.tables.get(name) ??
      new MirroredRows((sql, keys) => selectRecords(sql, name, keys), this.hints.get(name));
    this.tables.set(name, rows);
    return rows;
  }

  private get all(): MirroredRows<{ key: string }>[] {
    return [this.actionRows, this.counterRows, ...this.tables.values()];
  }
}

class MirroredRows<Row extends { key: string }> {
  readonly read = new Map<string, Row | undefined>();
  isScanned = false;
  private readonly rows = new Map<string, Row | undefined>();
  private readonly ranges = new Map<string, { rows: Row[]; size: number }>();
  private readonly missingKeys = new Set<string>();
  private readonly missingRanges = new Map<string, { select: SelectRange<Row>; size: number }>();

  constructor(
    private readonly select: (sql: Sql, keys: string[]) => Promise<Row[]>,
    private readonly guesses: Guesses<Row> = new Map(),
  ) {}

  get hasGuessed(): boolean {
    return this.missingKeys.size + this.missingRanges.size > 0;
  }

  get(key: string): Row | undefined {
    if (!this.rows.has(key)) this.missingKeys.add(key);
    const row = (this.rows.has(key) ? this.rows : this.guesses).get(key);
    this.read.set(key, row);
    return row;
  }

  scan(name: string, size: number, select: SelectRange<Row>): Row[] {
    this.isScanned = true;
    const known = this.ranges.get(name);
    if (!known || (known.size < size && known.rows.length >= known.size))
      this.missingRanges.set(name, { select, size: Math.max(size, 2 * (known?.size ?? 0)) });
    return known?.rows.slice(0, size) ?? [];
  }

  rewind(): void {
    for (const each of [this.read, this.missingKeys, this.missingRanges]) each.clear();
    this.isScanned = false;
  }

  distrust(): void {
    for (const key of this.read.keys()) this.missingKeys.add(key);
    this.rows.clear();
    this.ranges.clear();
  }

  async fetchMissing(sql: Sql): Promise<void> {
    const keys = [...this.missingKeys];
    for (const key of keys) this.rows.set(key, undefined);
    const found = await Promise.all([
      keys.length > 0 ? this.select(sql, keys) : [],
      ...Array.from(this.missingRanges, async ([name, { select, size }]) => {
        const rows = await select(sql, size < Number.MAX_SAFE_INTEGER ? size : null);
        this.ranges.set(name, { rows, size });
        return rows;
      }),
    ]);
    for (const row of found.flat()) this.rows.set(row.key, row);
  }
}
