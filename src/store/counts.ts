export type Count = [group: string, name: string, by: number];

/** A whole batch's counting, as one count for each counter that it moved. */
export function sumCounts(counts: Count[]): Count[] {
  const groups = new Map<string, Map<string, number>>();
  for (const [group, name, by] of counts) {
    const sums = groups.get(group) ?? new Map<string, number>();
    groups.set(group, sums.set(name, (sums.get(name) ?? 0) + by));
  }
  return [...groups].flatMap(([group, sums]) =>
    [...sums].filter(([, by]) => by !== 0).map(([name, by]): Count => [group, name, by]),
  );
}
