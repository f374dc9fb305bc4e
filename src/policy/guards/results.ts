import type { Memory, ToolResult } from '../../guards/guard.js';
import type { ResultCheck, ResultOpinion } from '../../guards/result-guard.js';
import type { Finding } from '../../wire/finding.js';
import type { Json } from '../../wire/json.js';
import { type Guard, type GuardSet, timed } from './guard-set.js';

export interface Admission {
  verdict: 'allow' | 'redact' | 'block';
  /** What the model may see. */
  content: Json;
  findings: Finding[];
  terminates: boolean;
}

type MemoryFor = (guardId: string) => Memory | undefined;

const WITHHELD = 'The tool ran, but the gate withheld its result. Do not try to get it another way.';
const FAILED: ResultOpinion = { verdict: 'block', reason: 'the guard failed, so the result is withheld' };

/** Scans and masks a result now, and returns the cutting, which may need the run's memory. */
export function prepareAdmission(guards: GuardSet, result: ToolResult): (memoryFor: MemoryFor) => Admission {
  const concerned = guards.results.filter((guard) => guard.appliesTo(result.tool));
  const untouched: Admission = { verdict: 'allow', content: result.content, findings: [], terminates: false };
  const masked = concerned
    .filter(({ check }) => check.phase !== 'cut')
    .reduce((admission, guard) => apply(admission, guard, result), untouched);
  return (memoryFor) =>
    concerned
      .filter(({ check }) => check.phase === 'cut')
      .reduce((admission, guard) => apply(admission, guard, result, memoryFor(guard.id)), masked);
}

function apply(
  admission: Admission,
  guard: Guard<ResultCheck>,
  result: ToolResult,
  memory?: Memory,
): Admission {
  if (admission.verdict === 'block') return admission;
  const opinion = opinionOf(guard, { ...result, content: admission.content }, memory);
  if (!opinion) return admission;

  const { verdict, reason } = opinion;
  const enforced = opinion === FAILED || guard.enforcement !== 'warn_only';
  const findings: Finding[] = [
    ...admission.findings,
    { stage: 'gate.tool-result', guard: guard.name, verdict, enforced, reason },
  ];
  if (!enforced) return { ...admission, findings };
  if (opinion.verdict === 'redact') return { ...admission, verdict, content: opinion.content, findings };
  return { verdict, content: WITHHELD, findings, terminates: guard.enforcement === 'terminate' };
}

function opinionOf(
  guard: Guard<ResultCheck>,
  result: ToolResult,
  memory?: Memory,
): ResultOpinion | undefined {
  try {
    return timed(guard, () => guard.check.judge(result, memory));
  } catch {
    return FAILED;
  }
}
