import { randomUUID } from 'node:crypto';
import { requestOnce } from '../client/http.js';
import { sendDecision } from '../operator/client.js';
import type { Answer } from '../wire/answer.js';
import { SallyportError } from '../wire/errors.js';
import { writeJson } from '../wire/write-json.js';

const MAX_OPEN_APPROVALS = 12;
const APPROVAL_MS = 5 * 60_000;
const POLL_SECONDS = 60;

export interface TemporaryGate {
  url: string;
  agentToken: string;
  operatorToken: string;
  /** The script decides as a second operator, so that receipts tell its decisions from the user's. */
  reviewerToken: string;
}

interface Script {
  /** What the tool returns, if it gets to run. */
  result?: unknown;
  /** What the agent does with a permit. By default it runs the tool, which succeeds. */
  ending?: 'failed' | 'revoked' | 'unused';
  /** What the scripted reviewer does with a prompt. By default it is left for whoever is watching. */
  review?: { verb: 'approve' | 'deny'; note?: string };
  expiresInMs?: number;
}

interface ScriptedRun {
  call(tool: string, args: object, script?: Script): Promise<void>;
}

export interface Stage {
  /** `place` is the `cwd` or the MCP `server` of every call. */
  startRun(agent: string, input: string, place?: { cwd?: string; server?: string }): Promise<ScriptedRun>;
  hasRoomForApproval(): boolean;
}

export async function sendAsAgent(
  gate: TemporaryGate,
  path: string,
  payload?: object,
  signal?: AbortSignal,
): Promise<Answer> {
  const { status, text } = await requestOnce(new URL(`/gate/${path}`, gate.url), {
    token: gate.agentToken,
    body: payload && writeJson(payload),
    silenceMs: Number.POSITIVE_INFINITY,
    signal,
  });
  // A conflict is no failure: the user who watches may have frozen the gate or decided the call.
  if (status >= 400 && status !== 409)
    throw new SallyportError('unavailable', `the demo's gate answered ${status}: ${text.trim()}`);
  return JSON.parse(text) as Answer;
}

/** Makes scripted agents that speak to a real gate. Once `signal` aborts, all their requests fail. */
export function createStage(gate: TemporaryGate, signal: AbortSignal, fail: (error: unknown) => void): Stage {
  let openApprovals = 0;

  const send = (path: string, payload?: object): Promise<Answer> => sendAsAgent(gate, path, payload, signal);

  async function usePermit(
    { action_id, binding_hash, state }: Answer,
    { ending, result }: Script,
  ): Promise<void> {
    const step = (verb: string, fields?: object): Promise<Answer> =>
      send(`tool-call/${action_id}/${verb}`, { binding_hash, ...fields });
    if (state !== 'allowed' || ending === 'unused') return;
    if (ending === 'revoked') return void (await step('revoke'));
    if ((await step('consume')).permit !== 'execute') return;
    await step('result', { content: result ?? 'ok', is_error: ending === 'failed' });
    await step('complete', { status: ending ?? 'succeeded' });
  }

  async function awaitDecision(asked: Answer, script: Script): Promise<void> {
    let answer = asked;
    openApprovals += 1;
    while (answer.state === 'pending')
      answer = await send(`tool-call/${asked.action_id}?wait=${POLL_SECONDS}s`);
    openApprovals -= 1;
    await usePermit(answer, script);
  }

  async function call(fields: object, script: Script): Promise<void> {
    const expiresAt = new Date(Date.now() + (script.expiresInMs ?? APPROVAL_MS));
    const asked = await send('tool-call', { ...fields, mode: 'async', expires_at: expiresAt });
    if (asked.state !== 'pending') return usePermit(asked, script);
    awaitDecision(asked, script).catch(fail);
    if (script.review && asked.action_id)
      await sendDecision(
        { url: gate.url, token: gate.reviewerToken },
        { actionId: asked.action_id, ...script.review },
      );
  }

  return {
    async startRun(agent, input, place) {
      const runId = `${agent}-${randomUUID().slice(0, 8)}`;
      await send(`runs/${runId}/input`, { text: input });
      return {
        call: (tool, args, script = {}) => call({ agent, run_id: runId, ...place, tool, args }, script),
      };
    },
    hasRoomForApproval: () => openApprovals < MAX_OPEN_APPROVALS,
  };
}
