import PQueue from 'p-queue';

/** Keeps each tool's calls in order. A tool has a queue only while one of its calls is being prepared. */
export class ToolQueues {
  private readonly queues = new Map<string, PQueue>();

  /** The calls that are being prepared, or wait behind one that is. */
  depthOf(key: string): number {
    const queue = this.queues.get(key);
    return queue ? queue.size + queue.pending : 0;
  }

  /**
   * Prepares a call and hands it to `take`, after all earlier calls of this tool. A tool thus has one call at a
   * time in the worker pool. Its queue moves on as soon as `take` has begun, so a busy tool still shares commits.
   */
  inOrder<Prepared, Result>(
    key: string,
    prepare: () => Prepared | Promise<Prepared>,
    take: (prepared: Prepared) => Promise<Result>,
  ): Promise<Result> {
    const isFirst = !this.queues.has(key);
    const early = isFirst ? prepare() : undefined;
    if (isFirst && !(early instanceof Promise)) return take(early as Prepared);
    // The wrapper keeps the queue from waiting for the commit.
    return this.add(key, async () => ({ taking: take(await (early ?? prepare())) })).then(
      ({ taking }) => taking,
    );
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
