import { expect } from 'vitest';
import type { HttpAnswer } from '../harness/gate-client.js';
import type { Gate } from './served-gate.js';

type Verb = 'approve' | 'deny' | 'consume' | 'revoke' | 'complete';

/** One way through an action's life, and the receipt that each step leaves. The ask is the first step. */
export interface Script {
  tool: string;
  verbs: Verb[];
  receipts: string[];
}

const SCRIPTS: Script[] = [
  { tool: 'read', verbs: [], receipts: ['policy_approve'] },
  { tool: 'pay', verbs: ['consume', 'complete'], receipts: ['policy_approve', 'consume', 'outcome'] },
  { tool: 'pay', verbs: ['revoke'], receipts: ['policy_approve', 'revoke'] },
  { tool: 'send', verbs: [], receipts: ['prompt'] },
  { tool: 'send', verbs: ['approve', 'consume'], receipts: ['prompt', 'approve', 'consume'] },
  { tool: 'send', verbs: ['deny'], receipts: ['prompt', 'deny'] },
  { tool: 'unlisted', verbs: [], receipts: ['deny'] },
];

/** What a client knows of one action. The step after its last answer may or may not have been taken. */
export interface Diary {
  id: string;
  script: Script;
  answers: HttpAnswer[];
}

const CLIENTS = 24;

/**
 * Runs clients through the scripts, and sends `signal` in their midst, as answer number `answerCount`
 * arrives. Each client goes on until the gate fails it.
 */
export async function loadUntil(gate: Gate, signal: NodeJS.Signals, answerCount: number): Promise<Diary[]> {
  const diaries: Diary[] = [];
  let heard = 0;

  async function note({ answers }: Diary, request: Promise<HttpAnswer>): Promise<boolean> {
    const answer = await request.catch(() => undefined);
    if (!answer || answer.status === 503) return false;
    expect(answer.status).toBeOneOf([200, 202]);
    answers.push(answer);
    heard += 1;
    if (heard === answerCount) gate.child.kill(signal);
    return true;
  }

  async function client(): Promise<void> {
    for (;;) {
      const script = SCRIPTS[diaries.length % SCRIPTS.length];
      const diary: Diary = { id: `${answerCount}-${diaries.length}`, script, answers: [] };
      diaries.push(diary);
      if (!(await note(diary, gate.ask(diary.id, script.tool)))) return;
      for (const verb of script.verbs) if (!(await note(diary, gate[verb](diary.answers[0])))) return;
    }
  }

  await Promise.all(Array.from({ length: CLIENTS }, client));
  expect(heard, 'the gate answers until it is signalled').toBeGreaterThanOrEqual(answerCount);
  await gate.ended;
  return diaries;
}

/** The receipts of a script that got through `steps` before the gate stopped, once it has started again. */
export function trailAfter({ receipts }: Script, steps: number): string[] {
  const taken = receipts.slice(0, steps);
  return taken.at(-1) === 'prompt' ? [...taken, 'interrupted'] : taken;
}
