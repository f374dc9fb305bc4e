/** The entry point of a thread that runs one user's module. */
import { pathToFileURL } from 'node:url';
import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import type { GuardModule, ProbeModule } from '../../guards/module-contract.js';
import type { ModuleConfig } from '../../policy/config/guards.js';
import { readText } from '../../policy/config/read-text.js';
import { messageOf } from '../../wire/errors.js';
import { sha256 } from '../../wire/hash.js';
import {
  askModule,
  askProbe,
  failure,
  type Loaded,
  type Question,
  shortened,
  type TimedAnswer,
} from './answers.js';

type Exported = GuardModule & ProbeModule;

const port = parentPort as MessagePort;
const { kind, module: path, contentHash } = workerData as ModuleConfig;
const [method, ask] = kind === 'probe' ? (['evaluate', askProbe] as const) : (['judge', askModule] as const);

async function load(): Promise<Loaded> {
  // A thread may start long after the config was loaded, and must not run code that no policy hash covers.
  if (sha256(readText(path)) !== contentHash)
    return failure('has changed since the config was loaded: reload the gate');
  const exported: Exported | undefined = (await import(pathToFileURL(path).href)).default;
  if (typeof exported?.[method] !== 'function') return failure(`must \`export default { cost, ${method} }\``);

  const cost = String(exported.cost).toLowerCase();
  if (['network', 'model', 'llm'].includes(cost))
    return failure(
      `declares the cost '${cost}', and a guard may not make a call wait for a network or a model`,
    );
  if (cost !== 'pure' && cost !== 'bounded') return failure("must declare its `cost`: 'pure' or 'bounded'");
  port.on('message', async (question: Question) => port.postMessage(await answer(exported, question)));
  return { verdict: 'loaded', cost };
}

async function answer(exported: Exported, question: Question): Promise<TimedAnswer> {
  const startMs = performance.now();
  const answered = await ask(exported, question).catch((error) =>
    failure('threw', shortened(messageOf(error))),
  );
  return { ...answered, spentMs: performance.now() - startMs };
}

void load()
  .catch((error) => failure('cannot be loaded', shortened(messageOf(error))))
  .then((loaded) => port.postMessage(loaded));
