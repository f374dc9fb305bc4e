import { ACTIONS, type ActionEntry } from './actions.js';
import { COUNTER_GROUPS, type CounterGroup } from './counters.js';
import type { Sql } from './driver.js';
import type { Footprint } from './locks.js';
import { type Guesses, type Keyed, Mirror } from './mirror.js';
import { type RecordEntry, shelfTable } from './records.js';

/** By shelf. They only lead the first run to the right keys, and nothing is ever decided by them. */
export type Hints = Map<string, Guesses<RecordEntry>>;

/** The part of the database that some work has looked at, in memory, where synchronous work can use it. */
export class Overlay {
  readonly actions = new Mirror<ActionEntry>(ACTIONS);
  readonly counters = new Mirror<CounterGroup>(COUNTER_GROUPS);
  private readonly shelves = new Map<string, Mirror<RecordEntry>>();

  constructor(private readonly hints: Hints = new Map()) {}

  shelf(name: string): Mirror<RecordEntry> {
    const mirror = this.shelves.get(name) ?? new Mirror(shelfTable(name), this.hints.get(name));
    this.shelves.set(name, mirror);
    return mirror;
  }

  get hasGuessed(): boolean {
    return this.mirrors.some(({ hasGuessed }) => hasGuessed);
  }

  get footprints(): Footprint[] {
    return [this.actions, ...this.shelves.values()].map(({ footprint }) => footprint);
  }

  /** Returns the way to take back every later change. */
  savepoint(): () => void {
    const counts = new Map(this.mirrors.map((mirror) => [mirror, mirror.changeCount]));
    return () => {
      for (const mirror of this.mirrors) mirror.undoTo(counts.get(mirror) ?? 0);
    };
  }

  rewind(): void {
    for (const mirror of this.mirrors) mirror.rewind();
  }

  distrust(): void {
    for (const mirror of this.mirrors) mirror.distrust();
  }

  fetchMissing(sql: Sql): Promise<unknown> {
    return Promise.all(this.mirrors.map((mirror) => mirror.fetchMissing(sql)));
  }

  write(sql: Sql): Promise<unknown> {
    const shelves = [...this.shelves].map(([name, mirror]) => mirror.write(sql, shelfTable(name)));
    return Promise.all([...shelves, this.actions.write(sql, ACTIONS)]);
  }

  leaveHints(): void {
    for (const [name, { lastRead }] of this.shelves) if (lastRead.size > 0) this.hints.set(name, lastRead);
  }

  private get mirrors(): Mirror<Keyed>[] {
    return [this.actions, this.counters, ...this.shelves.values()];
  }
}
