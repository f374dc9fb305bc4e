import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { symlinkSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test, vi } from 'vitest';
import { verifyChains } from '../../src/store/receipts/chain.js';
import { commit, FACTS, masterKey, NOTES, newPath, open } from './samples.js';

vi.setConfig({ testTimeout: 60_000 });

function start(path: string, role: string, job: string, maxFileBlocks = 'unlimited') {
  const script = fileURLToPath(new URL('second-process.mjs', import.meta.url));
  const command = [process.execPath, script, path, role, job];
  const child = spawn('sh', ['-c', `ulimit -f ${maxFileBlocks}; exec "$@"`, 'sh', ...command], {
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  const answer = once(createInterface(child.stdout), 'line').then(([line]) => JSON.parse(line));
  return { child, answer };
}

test('a second server is refused under any name for the file, until the first is killed', async () => {
  const [path, alias] = [newPath(), newPath()];
  const { child, answer } = start(path, 'server', 'hold');
  await answer;
  symlinkSync(path, alias);
  for (const name of [path, alias]) {
    await expect(open(name)).rejects.toMatchObject({
      code: 'bad_setup',
      message: expect.stringContaining('another Sallyport server'),
    });
  }
  child.kill('SIGKILL');
  await once(child, 'exit');
  expect(await (await open(path)).read((view) => view.get(NOTES, 'acknowledged'))).toBe(true);
});

test('a commit that the disk refuses loses its whole batch, and the next one succeeds', async () => {
  const path = newPath();
  expect(await start(path, 'server', 'overflow', '2000').answer).toEqual([
    'unavailable',
    'unavailable',
    'committed',
  ]);
  const store = await open(path, { role: 'cli' });
  expect(await store.read((view) => view.list(NOTES))).toEqual([['later', 1]]);
  expect(await verifyChains(store.receipts(), masterKey)).toMatchObject({ count: 1, faults: [] });
});

test('two commands write beside a busy server, and no update or link is lost', async () => {
  const path = newPath();
  const store = await open(path);
  let isDone = false;
  const commands = Promise.all([start(path, 'cli', 'count').answer, start(path, 'cli', 'count').answer]);
  commands.finally(() => {
    isDone = true;
  });
  let count = 40;
  for (; !isDone; count++) {
    await commit(store, (transaction) => {
      transaction.put(NOTES, 'count', Number(transaction.get(NOTES, 'count') ?? 0) + 1);
      transaction.appendReceipt(FACTS);
    });
  }
  expect(await store.read((view) => view.get(NOTES, 'count'))).toBe(count);
  expect(await verifyChains(store.receipts(), masterKey)).toMatchObject({ count, faults: [] });
});
