/** The entry point of the engine's thread. */
import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { openStore } from '../../store/open-store.js';
import { type Engine, startEngine } from '../engine.js';
import { inHalves } from './backlog.js';
import { batching, failure, type Request, type Response, START_ID, type ThreadOptions } from './messages.js';

const port = parentPort as MessagePort;
const respond = batching<Response>(port, process.nextTick);

async function start({ config, location, masterKey }: ThreadOptions): Promise<void> {
  const store = await openStore({ location, masterKey, role: 'server' });
  const engine = await startEngine({ config, store, masterKey });
  engine.subscribe((event) => respond({ event }));
  port.on(
    'message',
    inHalves<Request>((request) => settle(request.id, perform(engine, request))),
  );
}

function perform(engine: Engine, { name, input }: Request): Promise<unknown> {
  return name === 'close' ? engine.close() : engine.call(name, ...(input as []));
}

function settle(id: number, work: Promise<unknown>): void {
  work.then(
    (output) => respond({ id, output }),
    (error: unknown) => respond(failure(id, error)),
  );
}

settle(START_ID, start(workerData as ThreadOptions));
