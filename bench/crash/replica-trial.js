import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { startPostgres } from '../postgres.js';
import { checkpointsOf, gatherEvidence } from './evidence.js';
import { gateIn } from './gate.js';
import { largeCap } from './large-cap.js';
import { startLoad } from './load.js';
import { sufferOutage } from './outages.js';
import { LARGE_CAP } from './policy.js';
import { seeded } from './random.js';
import { recordingClient } from './records.js';

/** Loads `replicaCount` gates on a new PostgreSQL, and plays `rounds` rounds of faults. Gives the run to check. */
export async function runReplicaTrial({ folder, seed, replicaCount, rounds, agentCount, onProgress }) {
  const postgres = await startPostgres();
  const shared = {
    urls: [],
    env: { DATABASE_URL: postgres.url, SALLYPORT_MASTER_KEY: randomBytes(32).toString('hex') },
    state: { url_env: 'DATABASE_URL' },
  };
  const replicas = Array.from({ length: replicaCount }, () => gateIn(folder, shared));
  const client = recordingClient(shared.urls);
  const checkpoints = checkpointsOf(replicas[0]);
  const faults = { kills: [], outages: [], pressedTools: [] };
  try {
    await Promise.all(replicas.map((replica) => replica.start()));
    const load = startLoad(client, seed, agentCount);
    for (let round = 0; round < rounds; round += 1) {
      await playRound({ postgres, replicas, client, seed, takeCheckpoint: checkpoints.take }, round, faults);
      load.failed.throwIfAborted();
      onProgress?.(round + 1);
    }
    await load.stop();
    return { records: client.records, ...faults, ...(await gatherEvidence(replicas[0], checkpoints.paths)) };
  } finally {
    await client.close();
    await Promise.allSettled(replicas.map((replica) => replica.kill()));
    await postgres.remove();
  }
}

/** Fills a new large cap through three faults, the last of them at its edge. Rounds take turns at which that is. */
async function playRound(trial, round, { kills, outages, pressedTools }) {
  const { replicas, client, seed, takeCheckpoint } = trial;
  const random = seeded(seed, 'round', round);
  const victim = random.pick(replicas);
  const restart = (mode) => async () => outages.push(await sufferOutage(trial, mode, outages.length));
  async function kill() {
    kills.push({ atMs: performance.now(), wasListening: true });
    await victim.kill();
  }
  const faults = [restart('fast'), kill, restart('immediate')];
  const marks = [0.2, 0.55, 0.9].map((share) => share * LARGE_CAP + random.between(0, 25));

  pressedTools.push(`mail_${round}`);
  const cap = largeCap(client, pressedTools.at(-1));
  await Promise.all([cap.drawUntil(marks[0]), takeCheckpoint()]);
  for (const index of marks.keys()) {
    const fault = faults[(index + round) % faults.length];
    await Promise.all([cap.drawUntil(marks[index + 1]), sleep(random.between(0, 40)).then(fault)]);
  }
  await victim.start();
}
