import { Worker } from 'node:worker_threads';
import PQueue from 'p-queue';
import type { ModuleConfig } from '../../policy/config/guards.js';
import { messageOf } from '../../wire/errors.js';
import { durationMs } from '../../wire/fields.js';
import { Queues } from '../queues.js';
import { workerFile } from '../worker-file.js';
import { type Failure, failure, type Loaded, type Question, shortened, type TimedAnswer } from './answers.js';

const MOST_THREADS = 4;
const MOST_WAITING = 1000;
const LONGEST_WAIT_MS = 10_000;
const LOAD_TIMEOUT = '10s';
const HEAP_MB = 256;

/** The threads of one guard. A tool uses one at a time, so a call that hangs holds up only its own tool. */
export class ModulePool {
  private readonly queues = new Queues();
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

/** One thread with a user's module in it. It takes one question at a time, and never rejects. */
class ModuleThread {
  readonly loaded: Promise<Loaded>;
  isAlive = true;
  private readonly worker: Worker;
  private receive?: (message: unknown) => void;

  constructor(private readonly config: ModuleConfig) {
    this.worker = new Worker(workerFile('module-worker'), {
      workerData: config,
      env: {},
      execArgv: [],
      resourceLimits: { maxOldGenerationSizeMb: HEAP_MB },
      stdout: true,
      stderr: true,
    });
    // What a module prints may quote an argument, so it is dropped.
    this.worker.stdout.resume();
    this.worker.stderr.resume();
    this.worker.on('message', (message) => this.receive?.(message));
    this.worker.on('error', (error) => this.stop(failure('crashed', shortened(messageOf(error)))));
    this.worker.on('exit', () => this.stop(failure('exited')));
    this.loaded = this.nextMessage(LOAD_TIMEOUT, 'load');
  }

  async ask(question: Question): Promise<TimedAnswer> {
    const loaded = await this.loaded;
    if (loaded.verdict === 'failed') return loaded;
    if (!this.isAlive) return failure('exited');
    this.worker.postMessage(question);
    return this.nextMessage(this.config.timeout, 'answer');
  }

  stop(why: Failure & { spentMs?: number } = failure('was stopped')): void {
    this.isAlive = false;
    this.receive?.(why);
    void this.worker.terminate();
  }

  private nextMessage<Message>(timeout: string, task: string): Promise<Message | Failure> {
    const spentMs = durationMs(timeout);
    return new Promise((resolve) => {
      let grace: NodeJS.Immediate | undefined;
      // The engine's own thread may have been busy. An answer that is already waiting is read before the immediate.
      const deadline = setTimeout(() => {
        grace = setImmediate(() => this.stop({ ...failure(`did not ${task} within ${timeout}`), spentMs }));
      }, spentMs);
      this.receive = (message) => {
        clearTimeout(deadline);
        clearImmediate(grace);
        this.receive = undefined;
        resolve((message ?? failure('sent a message of its own')) as Message);
      };
    });
  }
}
