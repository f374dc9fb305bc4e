/** Some rows of a table in some order. */
export interface Scan<Row> {
  /** Equal for two scans of the same rows. */
  name: string;
  /** The first `size` committed rows. It may include some that `holds` leaves out. */
  read(size: number): Row[];
  holds(row: Row): boolean;
  compare(left: Row, right: Row): number;
}

/** One table as a batch sees it: the committed rows that it has read, under the changes that it has made. */
export class BufferedRows<Row extends { key: string }> {
  /** To be deleted at the commit, before `written` is stored: a row that is deleted and set again is a new one. */
  readonly removed = new Set<string>();
  readonly written = new Map<string, Row>();
  private readonly committed = new Map<string, Row | undefined>();
  private readonly scans = new Map<string, { rows: Row[]; size: number }>();

  constructor(
    private readonly read: (key: string) => Row | undefined,
    private readonly undo: (() => void)[],
  ) {}

  get(key: string): Row | undefined {
    const changed = this.written.get(key);
    if (changed || this.removed.has(key)) return changed;
    if (!this.committed.has(key)) this.committed.set(key, this.read(key));
    return this.committed.get(key);
  }

  /** With no row, it deletes. */
  set(key: string, row: Row | undefined): void {
    const { written, removed } = this;
    const [before, wasRemoved] = [written.get(key), removed.has(key)];
    this.undo.push(() => {
      if (before) written.set(key, before);
      else written.delete(key);
      if (!wasRemoved) removed.delete(key);
    });
    if (row) written.set(key, row);
    else {
      written.delete(key);
      removed.add(key);
    }
  }

  /** The first `limit` rows. It reads further for as long as changed or expired rows leave it short. */
  scan(scan: Scan<Row>, limit: number): Row[] {
    const { written, removed } = this;
    for (let size = limit; ; size *= 2) {
      const known = this.committedRows(scan, size);
      const kept = known.rows.filter(
        (row) => !written.has(row.key) && !removed.has(row.key) && scan.holds(row),
      );
      size = known.size;
      if (kept.length < limit && known.rows.length >= size) continue;
      const added = written.size > 0 ? [...written.values()].filter(scan.holds) : [];
      return (added.length > 0 ? [...kept, ...added].sort(scan.compare) : kept).slice(0, limit);
    }
  }

  private committedRows(scan: Scan<Row>, size: number): { rows: Row[]; size: number } {
    let known = this.scans.get(scan.name);
    if (!known || (known.size < size && known.rows.length >= known.size)) {
      known = { rows: scan.read(size), size };
      this.scans.set(scan.name, known);
      for (const row of known.rows) this.committed.set(row.key, row);
    }
    return known;
  }
}
