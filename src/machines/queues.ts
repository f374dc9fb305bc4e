import PQueue from 'p-queue';

/** Keeps requests in order, such as the calls of one tool. A queue exists only while something is in it. */
export class Queues {
  private readonly queues = new Map<string, PQueue>();

  keys(): string[] {
    return [...this.queues.keys()];
  }

  /** Counts the request that is being prepared, and those that wait behind it. */
  depthOf(key: string): number {
    const queue = this.queues.get(key);
    return queue ? queue.size + queue.pending : 0;
  }

  /**
   * Prepares a request, again for as long as it `isOutdated`, and hands it to `take` after all earlier ones. The
   * queue moves on as soon as `take` has begun, so the calls of a busy tool still share commits.
   */
  inOrder<Prepared, Result>(
    key: string,
    prepare: () => Prepared | Promise<Prepared>,
    take: (prepared: Prepared) => Promise<Result>,
    isOutdated = (): boolean => false,
  ): Promise<Result> {
    const isFirst = !this.queues.has(key);
    const early = isFirst ? prepare() : undefined;
    if (isFirst && !(early instanceof Promise)) return take(early as Prepared);
    return this.add(key, async () => {
      let prepared = await (early ?? prepare());
      while (isOutdated()) prepared = await prepare();
      // The wrapper keeps the queue from waiting for the commit.
      return { taking: take(prepared) };
    }).then(({ taking }) => taking);
  }

  add<Result>(key: string, task: () => Promise<Result>): Promise<Result> {
    let queue = this.queues.get(key);
    if (!queue) {
      queue = new PQueue({ concurrency: 1 });
      queue.once('idle', () => this.queues.delete(key));
      this.queues.set(key, queue);
    }
    return queue.add(task);
  }
}
