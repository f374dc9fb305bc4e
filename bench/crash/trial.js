import { setTimeout as sleep } from 'node:timers/promises';
import { checkpointsOf, gatherEvidence } from './evidence.js';
import { gateIn } from './gate.js';
import { killRepeatedly } from './kills.js';
import { startLoad } from './load.js';
import { sufferOutage } from './outages.js';
import { recordingClient } from './records.js';

const CALM_MS = 300;

/**
 * Loads a new gate in `folder`, kills it `killCount` times, and then gives it an outage for each of `causes`
 * (`disk` or `lock`). Gives the run to check.
 */
export async function runTrial({ folder, seed, killCount = 0, causes = [], onProgress }) {
  const gate = gateIn(folder);
  const client = recordingClient(gate.urls);
  const checkpoints = checkpointsOf(gate);
  const load = startLoad(client, seed);
  const trial = { gate, client, load, seed, takeCheckpoint: checkpoints.take, onProgress };
  try {
    const kills = await killRepeatedly(trial, killCount);
    if (checkpoints.paths.length === 0) await checkpoints.take();
    const outages = [];
    for (const cause of causes) {
      outages.push(await sufferOutage(trial, cause, outages.length));
      await sleep(CALM_MS);
    }
    await load.stop();
    // What was acknowledged after an outage must be on disk, and not only in the process that outlived it.
    if (outages.length > 0) await gate.kill().then(gate.start);
    return { records: client.records, kills, outages, ...(await gatherEvidence(gate, checkpoints.paths)) };
  } finally {
    await client.close();
    await gate.kill();
  }
}
