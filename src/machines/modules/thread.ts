import { Worker } from 'node:worker_threads';
import type { ModuleConfig } from '../../policy/config/guards.js';
import { messageOf } from '../../wire/errors.js';
import { durationMs } from '../../wire/fields.js';
import { workerFile } from '../worker-file.js';
import type { Failure, Loaded, Question, TimedAnswer } from './answers.js';
import { failure, shortened } from './answers.js';

const LOAD_TIMEOUT = '10s';
const HEAP_MB = 256;

/** One thread with a user's module in it. It takes one question at a time, and never rejects. */
export class ModuleThread {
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
