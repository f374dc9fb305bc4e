import type Database from 'better-sqlite3';

export type Count = [group: string, name: string, by: number];

/** Writes a whole batch's counting, summed for each counter that it moved. */
export function prepareCounting(writer: Database.Database): (counts: Count[]) => void {
  const add = writer.prepare(
    `INSERT INTO counters (counter_group, name, count) VALUES (?, ?, ?)
     ON CONFLICT (counter_group, name) DO UPDATE SET count = count + excluded.count`,
  );
  const dropZero = writer.prepare('DELETE FROM counters WHERE counter_group = ? AND name = ? AND count = 0');
  return (counts) => {
    const groups = new Map<string, Map<string, number>>();
    for (const [group, name, by] of counts) {
      const sums = groups.get(group) ?? new Map<string, number>();
      groups.set(group, sums.set(name, (sums.get(name) ?? 0) + by));
    }
    for (const [group, sums] of groups) {
      for (const [name, by] of sums) {
        if (by !== 0) add.run(group, name, by);
        if (by < 0) dropZero.run(group, name);
      }
    }
  };
}
