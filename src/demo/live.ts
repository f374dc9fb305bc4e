import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { describeSignIn } from '../operator/access.js';
import { requestSignInCode } from '../operator/client.js';
import { APPROVAL_SCENES, ROUTINE_SCENES } from './scenes.js';
import type { TemporaryGate } from './stage.js';
import { createStage, type Stage } from './stage.js';

/** The policy of `demo --console`: one gate for a billing, a mail, a coding and an MCP agent. */
export const LIVE_POLICY = `tool_gate:
  guards:
    - {kind: run_budget, name: calls_per_run, max_calls: 12}
    - {kind: monetary_limit, name: refunds_per_run, tools: [refund], arg: amount, max_total: 1000}
    - kind: provenance
      tools: [send_email]
      destinations:
        send_email: {to: email, body: links}
      trusted:
        - {tools: [get_customer], fields: {/email: email}}
      known:
        email: ["@acme.test"]
  result_guards:
    - {kind: injection}
    - {kind: secret}
  tools:
    - name: get_customer
    - name: read_ticket
    - name: refund
      on_mismatch: deny
      max_calls_per_day: 400
      args:
        currency: {one_of: [USD]}
        amount: {min: 0.01, review_above: 100, max: 1000, max_per_day: 15000}
    - name: create_payout
      risk: high
    - name: send_email
      max_calls_per_day: 150
    - name: issue_credit
      on_mismatch: deny
      args:
        amount: {min: 1, max_per_day: 500}
    - name: cancel_subscription
      require_approval: true
    - name: Bash
      args:
        command: {shell: {allow: [git status, git diff, npm test, ls], deny: [sudo, npm publish]}}
    - name: Read
      args:
        file_path: {path: {under: [/srv/shop], deny: ["**/.env"]}}
    - name: Edit
      args:
        file_path: {path: {under: [/srv/shop/src]}}
    - match: "mcp__github__get_*"
    - name: mcp__github__merge_pull_request
      require_approval: true`;

const OPENING_ROUNDS = 3;
const PAUSE_MS = 2000;

/** Fills the gate, invites the user in, and keeps agents calling until `stopped` resolves. */
export async function playLive(
  gate: TemporaryGate,
  stopped: Promise<unknown>,
  print: (text: string) => void,
): Promise<void> {
  const stopping = new AbortController();
  const { signal } = stopping;
  // Every agent that waits for a decision listens to this signal, so Node's limit on listeners is lifted.
  setMaxListeners(0, signal);
  const failed = new Promise((_, fail) => {
    perform(gate, createStage(gate, signal, fail), signal, print).catch(fail);
  });
  await Promise.race([stopped, failed]).finally(() => stopping.abort());
}

async function perform(
  gate: TemporaryGate,
  stage: Stage,
  signal: AbortSignal,
  print: (text: string) => void,
): Promise<never> {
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
