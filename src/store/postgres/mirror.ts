import type { Sql } from './driver.js';
import type { Footprint } from './locks.js';

export interface Keyed {
  key: string;
}

export interface Source<Row> {
  name: string;
  select(sql: Sql, keys: string[]): Promise<Row[]>;
}

/** The actions, or one shelf. */
export interface SqlTable<Row> extends Source<Row> {
  remove(sql: Sql, keys: string[]): Promise<unknown>;
  upsert(sql: Sql, rows: Row[]): Promise<unknown>;
}

/** Some rows of a table in some order, said once for the database and once for rows that are not there yet. */
export interface Range<Row> {
  name: string;
  select(sql: Sql, limit: number | null): Promise<Row[]>;
  holds(row: Row): boolean;
  compare(left: Row, right: Row): number;
}

export type Guesses<Row> = ReadonlyMap<string, Row | undefined>;

/**
 * What is known of one table, under the changes of the work that has run. It answers at once: where it does
 * not know it guesses, and notes what to fetch. Work that got a guess must run again.
 */
export class Mirror<Row extends Keyed> {
  private readonly rows = new Map<string, Row | undefined>();
  private readonly ranges = new Map<string, { rows: Row[]; limit: number }>();
  private readonly missingKeys = new Set<string>();
  private readonly missingRanges = new Map<string, { range: Range<Row>; limit: number }>();

  /** Every change in order, so that the last ones can be taken back. */
  private readonly log: { key: string; isRemoval: boolean; undo(): void }[] = [];
  private readonly changes = new Map<string, Row | undefined>();
  private readonly read = new Map<string, Row | undefined>();
  private isScanned = false;

  constructor(
    private readonly table: Source<Row>,
    private readonly guesses: Guesses<Row> = new Map(),
  ) {}

  get hasGuessed(): boolean {
    return this.missingKeys.size + this.missingRanges.size > 0;
  }

  get footprint(): Footprint {
    const { table, read, changes, isScanned } = this;
    return { table: table.name, read: [...read.keys()], written: [...changes.keys()], isScanned };
  }

  /** The best guesses for the next batch. */
  get lastRead(): Guesses<Row> {
    return this.read;
  }

  get(key: string): Row | undefined {
    if (this.changes.has(key)) return this.changes.get(key);
    if (!this.rows.has(key)) this.missingKeys.add(key);
    const row = (this.rows.has(key) ? this.rows : this.guesses).get(key);
    this.read.set(key, row);
    return row;
  }

  /** The first `limit` rows of the range. */
  scan(range: Range<Row>, limit: number): Row[] {
    this.isScanned = true;
    const known = this.ranges.get(range.name);
    const kept = known?.rows.filter((row) => !this.changes.has(row.key) && range.holds(row)) ?? [];
    const isEnough = known && (kept.length >= limit || known.rows.length < known.limit);
    if (!isEnough) {
      const wanted = Math.max(limit, 2 * (known?.limit ?? 0), this.missingRanges.get(range.name)?.limit ?? 0);
      this.missingRanges.set(range.name, { range, limit: wanted });
    }
    const added = [...this.changes.values()].filter(
      (row): row is Row => row !== undefined && range.holds(row),
    );
    return (added.length > 0 ? [...kept, ...added].sort(range.compare) : kept).slice(0, limit);
  }

  /** With no row, it deletes. */
  set(key: string, row?: Row): void {
    const { changes } = this;
    const before = changes.get(key);
    const undo = changes.has(key) ? () => changes.set(key, before) : () => changes.delete(key);
    this.log.push({ key, isRemoval: !row, undo });
    changes.set(key, row);
  }

  get changeCount(): number {
    return this.log.length;
  }

  undoTo(changeCount: number): void {
    while (this.log.length > changeCount) this.log.pop()?.undo();
  }

  /** Forgets what work has done, and keeps what was fetched. */
  rewind(): void {
    this.log.length = 0;
    for (const each of [this.changes, this.read, this.missingKeys, this.missingRanges]) each.clear();
    this.isScanned = false;
  }

  /** Forgets what was fetched, since the locks that kept it true are gone. It is all fetched again. */
  distrust(): void {
    for (const key of this.read.keys()) this.missingKeys.add(key);
    this.rows.clear();
    this.ranges.clear();
  }

  async fetchMissing(sql: Sql): Promise<void> {
    const keys = [...this.missingKeys];
    for (const key of keys) this.rows.set(key, undefined);
    const found = await Promise.all([
      keys.length > 0 ? this.table.select(sql, keys) : [],
      ...[...this.missingRanges.values()].map(async ({ range, limit }) => {
        const rows = await range.select(sql, Number.isFinite(limit) ? limit : null);
        this.ranges.set(range.name, { rows, limit });
        return rows;
      }),
    ]);
    for (const row of found.flat()) this.rows.set(row.key, row);
  }

  /** A row that was deleted and then set again is a new one. */
  write(sql: Sql, table: SqlTable<Row>): Promise<unknown> {
    const removed = this.log.filter(({ isRemoval }) => isRemoval).map(({ key }) => key);
    const rows = [...this.changes.values()].filter((row) => row !== undefined);
    return Promise.all([
      removed.length > 0 && table.remove(sql, removed),
      rows.length > 0 && table.upsert(sql, rows),
    ]);
  }
}
