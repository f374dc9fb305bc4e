import type Database from 'better-sqlite3';
import { type Count, sumCounts } from '../counts.js';

/** Writes a whole batch's counting, summed for each counter that it moved. */
export function prepareCounting(writer: Database.Database): (counts: Count[]) => void {
  const add = writer.prepare(
    `INSERT INTO counters (counter_group, name, count) VALUES (?, ?, ?)
     ON CONFLICT (counter_group, name) DO UPDATE SET count = count + excluded.count`,
  );
  const dropZero = writer.prepare('DELETE FROM counters WHERE counter_group = ? AND name = ? AND count = 0');
  return (counts) => {
    for (const [group, name, by] of sumCounts(counts)) {
      add.run(group, name, by);
      if (by < 0) dropZero.run(group, name);
    }
  };
}
