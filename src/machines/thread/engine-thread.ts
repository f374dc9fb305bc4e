import { setFlagsFromString } from 'node:v8';
import { Worker } from 'node:worker_threads';
import { messageOf, SallyportError } from '../../wire/errors.js';
import type { Engine } from '../engine.js';
import type { GateEvent } from '../events.js';
import { workerFile } from '../worker-file.js';
import { batching, type Request, type Response, START_ID, type ThreadOptions } from './messages.js';

interface EngineThread extends Engine {
  /** Resolves with the cause if the thread dies before it is closed. Every later call is `unavailable`. */
  crashed: Promise<SallyportError>;
}

interface Caller {
  resolve(output: unknown): void;
  reject(error: SallyportError): void;
}

/** The engine and its store in a thread of their own, so that a commit never stalls the sockets. */
export async function startEngineThread(options: ThreadOptions): Promise<EngineThread> {
  const worker = new Worker(workerFile('engine-worker'), { workerData: options });
  const post = batching<Request>(worker, setImmediate);
  const listeners = new Set<(event: GateEvent) => void>();
  // Ids are reused. A Map with ever new keys would keep answered requests alive until a full garbage collection.
  const callers: (Caller | undefined)[] = [];
  const freeIds: number[] = [];
  let ended: SallyportError | undefined;

  const response = (id: number): Promise<unknown> =>
    new Promise((resolve, reject) => (callers[id] = { resolve, reject }));

  function request(name: Request['name'], input: unknown[]): Promise<unknown> {
    if (ended) return Promise.reject(ended);
    const id = freeIds.pop() ?? callers.length;
    post({ id, name, input });
    return response(id);
  }

  function receive(message: Response): void {
    if ('event' in message) {
      for (const listener of listeners) listener(message.event);
      return;
    }
    const caller = callers[message.id];
    callers[message.id] = undefined;
    freeIds.push(message.id);
    if ('code' in message) caller?.reject(new SallyportError(message.code, message.message));
    else caller?.resolve(message.output);
  }

  function end(why: string): SallyportError {
    ended ??= new SallyportError('unavailable', why);
    for (const caller of callers.splice(0)) caller?.reject(ended);
    return ended;
  }

  async function stop(): Promise<void> {
    end('the gate has stopped');
    await worker.terminate();
  }

  worker.on('message', (messages: Response[]) => messages.forEach(receive));
  const crashed = new Promise<SallyportError>((resolve) => {
    worker.on('error', (error) => resolve(end(`the engine crashed: ${messageOf(error)}`)));
  });
  await response(START_ID).catch(async (error: unknown) => {
    await stop();
    throw error;
  });
  // V8 takes the objects of a batch for long-lived, which makes each collection of young objects far slower.
  // The flags are set this late, because the bundle's bytecode is valid only under the default ones.
  setFlagsFromString('--no-allocation-site-pretenuring --no-parallel-scavenge');

  return {
    crashed,
    call: (name, ...input) => request(name, input) as Promise<never>,
    subscribe(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
    async close() {
      if (!ended) await request('close', []).finally(stop);
    },
  };
}
