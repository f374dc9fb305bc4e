import PQueue from 'p-queue';

/** One line per listed tool, in which commands take turns. */
export class ToolQueues {
  private readonly queues = new Map<string, PQueue>();

  /** The commands that have their turn or wait for it. */
  depthOf(ruleKey: string): number {
    const queue = this.queues.get(ruleKey);
    return queue ? queue.size + queue.pending : 0;
  }

  add<Result>(ruleKey: string, task: () => Promise<Result>): Promise<Result> {
    let queue = this.queues.get(ruleKey);
    if (!queue) {
      queue = new PQueue({ concurrency: 1 });
      this.queues.set(ruleKey, queue);
    }
    return queue.add(task);
  }
}
