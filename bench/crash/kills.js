import { setTimeout as sleep } from 'node:timers/promises';
import { seeded } from './random.js';

const START_UP_SHARE = 0.15;
const LONGEST_LIFE_MS = 600;
const KILLS_PER_CHECKPOINT = 20;

/** Starts and kills the gate `count` times, and leaves it running. Gives each kill as `{atMs, wasListening}`. */
export async function killRepeatedly({ gate, load, seed, takeCheckpoint, onProgress }, count) {
  const random = seeded(seed, 'kills');
  const kills = [];
  let startUpMs;
  let checkpointsDue = 0;

  for (let index = 0; index < count; index += 1) {
    const [isEarly, share] = [random.chance(START_UP_SHARE), random.between(0, 1000) / 1000];
    if (index % KILLS_PER_CHECKPOINT === 1) checkpointsDue += 1;
    const startedAtMs = performance.now();
    // Prompts end with the process under one setting, and outlive it under the other.
    const starting = gate.start({ keepsArguments: random.chance(0.5) });
    if (isEarly && startUpMs) {
      // The first half of a start only loads modules.
      await Promise.race([starting, sleep((startUpMs * (1 + share)) / 2)]);
    } else {
      await starting;
      startUpMs = performance.now() - startedAtMs;
      for (; checkpointsDue > 0; checkpointsDue -= 1) await takeCheckpoint();
      await sleep(share * LONGEST_LIFE_MS);
    }
    kills.push({ atMs: performance.now(), wasListening: gate.urls.length > 0 });
    await gate.kill();
    load.failed.throwIfAborted();
    onProgress?.(kills.length);
  }
  await gate.start();
  return kills;
}
