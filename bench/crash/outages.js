import { execFileSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import Database from 'better-sqlite3';
import { seeded } from './random.js';

/** Longer than the second for which `/readyz` remembers an answer. */
const SETTLE_MS = 1100;

/** Each makes the store unwritable, and gives the way to undo that. */
const CAUSES = {
  /** The kernel refuses writes past the server's file size limit, which a user may lower and raise again. */
  async disk({ gate }, random) {
    const limitTo = (bytes) => execFileSync('prlimit', [`--pid=${gate.pid()}`, `--fsize=${bytes}:`]);
    // First the log runs out of room in the middle of a commit. Then not even a small one fits.
    limitTo(statSync(join(gate.folder, 'state.db-wal')).size + random.between(1, 100_000));
    await sleep(300);
    limitTo(0);
    return () => limitTo('unlimited');
  },

  async lock({ gate }) {
    const database = new Database(join(gate.folder, 'state.db'), { timeout: 30_000 });
    database.exec('BEGIN IMMEDIATE');
    return () => database.close();
  },

  fast: ({ postgres }) => postgres.stop('fast').then(() => postgres.start),
  /** With no checkpoint, so the next start recovers from the write-ahead log. */
  immediate: ({ postgres }) => postgres.stop('immediate').then(() => postgres.start),
};

/** Keeps the running gate from writing for a while, and notes what it says then and afterwards. */
export async function sufferOutage(trial, cause, round) {
  const { client, seed } = trial;
  const name = `${cause}-${round}`;
  const askFor = (id) => ['ask', id, { action_id: id, tool: 'read' }];
  let permit;
  for (let attempt = 0; permit?.state !== 'allowed'; attempt += 1)
    permit = await client.insist(...askFor(`${name}-before-${attempt}`));
  const consume = ['consume', permit.action_id, { binding_hash: permit.binding_hash }];

  const onsetAtMs = performance.now();
  const mend = await CAUSES[cause](trial, seeded(seed, name));
  const fromMs = performance.now();
  await sleep(SETTLE_MS);
  const [asked, consumed, ready, alive] = await Promise.all(
    [askFor(`${name}-during`), consume, ['ready'], ['alive']].map((request) => client.once(...request)),
  );
  const untilMs = performance.now();
  await mend();
  const mendedAtMs = performance.now();

  await client.insist(...askFor(`${name}-during`));
  const recoveryMs = performance.now() - mendedAtMs;
  const released = await client.insist(...consume, ({ rule }) => rule !== 'freeze');
  await client.insist('ready');
  return { cause, onsetAtMs, fromMs, untilMs, recoveryMs, asked, consumed, ready, alive, released };
}
