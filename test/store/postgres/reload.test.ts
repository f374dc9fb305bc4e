import { expect, onTestFinished, test } from 'vitest';
import { startEngine } from '../../../src/machines/engine.js';
import type { Store } from '../../../src/store/store.js';
import { sha256 } from '../../../src/wire/hash.js';
import { hasPostgres, newPostgresDatabase } from '../../harness/postgres.js';
import { configFrom } from '../../policy/config-from.js';
import { masterKey } from '../samples.js';
import { openAt } from './open.js';

const capped = (calls: number) =>
  configFrom(`{state: {keep_arguments: 1d}, tool_gate: {tools: [{name: pay, max_calls_per_day: ${calls}}]}}`);

test.skipIf(!hasPostgres)('a consume that lines up during a reload is judged by the old policy', async () => {
  const real = await openAt(await newPostgresDatabase());
  let duringBatch: (() => void) | undefined;
  const store: Store = {
    ...real,
    transact: (work) =>
      real.transact((transaction) => {
        if (duringBatch) queueMicrotask(duringBatch);
        duringBatch = undefined;
        return work(transaction);
      }),
  };
  const engine = await startEngine({ config: capped(5), masterKey, store });
  onTestFinished(() => engine.close());
  const call = { actionId: 'a', tool: 'pay', args: '{}', argsHash: sha256('{}'), agent: '', runId: '' };
  const { answer } = await engine.call('ask', call);

  const consuming = new Promise<void>((resolve) => {
    duringBatch = resolve;
  }).then(() => engine.call('consume', { actionId: 'a', bindingHash: answer.binding_hash ?? '' }));
  const [consumed] = await Promise.all([
    consuming,
    engine.call('reload', { config: capped(6), by: 'admin' }),
  ]);
  expect(consumed.answer.permit).toBe('execute');
});
