import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { requestSignInCode } from '../operator-client.js';
import { print } from '../print.js';
import { describeSignIn } from '../sign-in-link.js';
import { APPROVAL_SCENES, ROUTINE_SCENES } from './scenes.js';
import { createStage, type Stage } from './stage.js';
import type { TemporaryGate } from './temporary-gate.js';

const OPENING_ROUNDS = 3;
const PAUSE_MS = 2000;

/** Fills the gate, invites the user in, and keeps agents calling until `stopped` resolves. */
export async function playLive(gate: TemporaryGate, stopped: Promise<unknown>): Promise<void> {
  const stopping = new AbortController();
  const { signal } = stopping;
  // Every agent that waits for a decision listens to it.
  setMaxListeners(0, signal);
  const failed = new Promise((_, fail) => {
    perform(gate, createStage(gate, signal, fail), signal).catch(fail);
  });
  await Promise.race([stopped, failed]).finally(() => stopping.abort());
}

async function perform(gate: TemporaryGate, stage: Stage, signal: AbortSignal): Promise<never> {
  for (let round = 0; round < OPENING_ROUNDS; round += 1)
    for (const scene of ROUTINE_SCENES) await scene(stage);
  for (const scene of APPROVAL_SCENES) await scene(stage);

  print(`A temporary gate is running at ${gate.url}, and four scripted agents are calling it.\n`);
  print(describeSignIn(gate.url, await requestSignInCode({ url: gate.url, token: gate.operatorToken })));
  print(`To sign in again, use this token, which ends with the demo:  ${gate.operatorToken}`);
  print('No real tool runs. Ctrl-C stops the gate and removes its files.');

  for (let round = 0; ; round += 1) {
    for (const scene of ROUTINE_SCENES) {
      await sleep(PAUSE_MS, undefined, { signal });
      await scene(stage);
    }
    if (stage.hasRoomForApproval()) await APPROVAL_SCENES[round % APPROVAL_SCENES.length]?.(stage);
  }
}
