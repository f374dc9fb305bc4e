// Usage: second-process.mjs <path> <role> <job>. Prints one line of JSON when the job is done.
import { fileURLToPath } from 'node:url';
import { runnerImport } from 'vite';

const [path, role, job] = process.argv.slice(2);
const { module } = await runnerImport(
  fileURLToPath(new URL('../../src/store/open-store.ts', import.meta.url)),
);
const store = await module.openStore({ location: { path }, role, masterKey: new Uint8Array(32).fill(7) });
const NOTES = { name: 'notes' };

async function write(key, next) {
  await store.transact((transaction) => {
    transaction.put(NOTES, key, next(transaction.get(NOTES, key)));
    transaction.appendReceipt({ decision: 'freeze', reason: key });
  });
  return 'committed';
}

const jobs = {
  async hold() {
    // The listener keeps the process, and with it the store, alive until it is killed.
    process.stdin.on('data', () => store.close());
    return write('acknowledged', () => true);
  },
  async count() {
    for (let round = 0; round < 20; round++) await write('count', (count = 0) => count + 1);
    return 'done';
  },
  async overflow() {
    const outcome = (key, value) => write(key, () => value).catch((error) => error.code);
    const batch = await Promise.all([outcome('small', 1), outcome('huge', 'x'.repeat(4_000_000))]);
    return [...batch, await outcome('later', 1)];
  },
};
console.log(JSON.stringify(await jobs[job]()));
