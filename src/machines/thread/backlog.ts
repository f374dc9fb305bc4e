/** Up to here a backlog is taken whole, since a commit of its own would cost a part more than it gains. */
const LEAST = 32;

/**
 * Takes half of what waits in each turn of the event loop, and so in each commit. If it took all, callers
 * would fall into step, and each thread would stand idle while the other worked.
 */
export function inHalves<Item>(take: (item: Item) => void): (items: Item[]) => void {
  const backlog: Item[] = [];
  let room = 0;
  let isTurnOpen = false;

  function proceed(): void {
    if (backlog.length === 0) return;
    if (!isTurnOpen) {
      isTurnOpen = true;
      room = Math.max(LEAST, Math.ceil(backlog.length / 2));
      // The store commits in an immediate of its own, which is not yet queued.
      setImmediate(() => setImmediate(endTurn));
    }
    const items = backlog.splice(0, room);
    room -= items.length;
    items.forEach(take);
  }

  function endTurn(): void {
    isTurnOpen = false;
    proceed();
  }

  return (items) => {
    backlog.push(...items);
    proceed();
  };
}
