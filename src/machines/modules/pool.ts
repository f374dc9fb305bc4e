import PQueue from 'p-queue';
import type { ModuleConfig } from '../../policy/config/guards.js';
import { ToolQueues } from '../queues.js';
import { failure, type Loaded, type Question, type TimedAnswer } from './answers.js';
import { ModuleThread } from './thread.js';

const MOST_THREADS = 4;
const MOST_WAITING = 1000;
const LONGEST_WAIT_MS = 10_000;

/** The threads of one guard. A tool uses one at a time, so a call that hangs holds up only its own tool. */
export class ModulePool {
  private readonly queues = new ToolQueues();
  private readonly slots = new PQueue({ concurrency: MOST_THREADS });
  private idle: ModuleThread[] = [];
  private isClosed = false;

  constructor(readonly config: ModuleConfig) {}

  /** Starts the first thread, to learn now whether the module is sound. */
  load(): Promise<Loaded> {
    const thread = new ModuleThread(this.config);
    this.idle.push(thread);
    return thread.loaded;
  }

  async ask(ruleKey: string, question: Question): Promise<TimedAnswer> {
    if (this.queues.depthOf(ruleKey) >= MOST_WAITING) return failure(`has ${MOST_WAITING} calls waiting`);
    const giveUpAtMs = performance.now() + LONGEST_WAIT_MS;
    const takeTurn = async (): Promise<TimedAnswer> =>
      performance.now() > giveUpAtMs ? failure('kept the call waiting too long') : this.askThread(question);
    return this.queues.add(ruleKey, () => this.slots.add(takeTurn));
  }

  /** Stops the idle threads. A busy thread stops when it has answered. */
  close(): void {
    this.isClosed = true;
    for (const thread of this.idle.splice(0)) thread.stop();
  }

  private async askThread(question: Question): Promise<TimedAnswer> {
    if (this.isClosed) return failure('was replaced by a reload');
    this.idle = this.idle.filter(({ isAlive }) => isAlive);
    const thread = this.idle.pop() ?? new ModuleThread(this.config);
    const answered = await thread.ask(question);
    // After a failure, whatever state the module keeps is in doubt.
    if (answered.verdict === 'failed' || this.isClosed) thread.stop();
    else this.idle.push(thread);
    return answered;
  }
}
