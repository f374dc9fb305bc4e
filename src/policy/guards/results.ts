import type { Memory, ResultCheck, ResultObjection, ToolResult } from '../../guards/guard.js';
import type { Finding } from '../../wire/finding.js';
import { writeJson } from '../../wire/write-json.js';
import { finishWith, type Guard, type GuardReading, type GuardSet, readWith } from './guard-set.js';

export interface Admission {
  verdict: 'allow' | 'redact' | 'block';
  /** What the model may see, as JSON text. Absent on an allow, where it may see the result as it is. */
  content?: string;
  findings: Finding[];
  terminates: boolean;
}

/**
 * The result guards' work on a result, as plain data: what the first guard found, and then the reading of
 * the rest. Where the run's memory decides whether a guard cuts, the rest is read both ways.
 */
export interface ResultReading {
  guard?: GuardReading<Found>;
  next?: ResultReading;
  nextIfCut?: ResultReading;
  /** After the last guard, the content as JSON text, if any guard has changed it. */
  content?: string;
}

type Objected = Pick<ResultObjection, 'verdict' | 'reason'>;

interface Found {
  objection?: Objected;
  /** What the guard's `judgeInRun` has read. */
  data?: unknown;
}

const WITHHELD = JSON.stringify(
  'The tool ran, but the gate withheld its result. Do not try to get it another way.',
);
const FAILED: Objected = { verdict: 'block', reason: 'the guard failed, so the result is withheld' };

/** Scans, masks and cuts a result. This changes nothing, so it may run on any thread. */
export function readResult({ results }: GuardSet, result: ToolResult): ResultReading {
  function readFrom([guard, ...rest]: Guard<ResultCheck>[], current: ToolResult): ResultReading {
    let { content } = current;
    if (!guard) return content === result.content ? {} : { content: writeJson(content) };
    const { check } = guard;
    const reading = readWith(guard, (): Found => {
      content = check.cut?.(content) ?? content;
      const objection = check.judge?.(current);
      if (!objection) return { data: check.judgeInRun?.read(current) };
      if (objection.verdict === 'redact') content = objection.content;
      return { objection: { verdict: objection.verdict, reason: objection.reason } };
    });
    const { found } = reading;
    if (found === 'failed') return { guard: reading };
    if (guard.enforcement === 'warn_only') return { guard: reading, next: readFrom(rest, current) };
    if (found.objection?.verdict === 'block') return { guard: reading };
    const next = readFrom(rest, { ...current, content });
    if (!check.cut || content === current.content) return { guard: reading, next };
    return { guard: reading, next: readFrom(rest, current), nextIfCut: next };
  }
  return readFrom(
    results.filter((guard) => guard.appliesTo(result.tool)),
    result,
  );
}

/** Finishes a reading with the memory of the run, if the call had one. It never reads the content. */
export function admitResult(
  { results }: GuardSet,
  reading: ResultReading,
  memoryFor: (guardId: string) => Memory | undefined,
): Admission {
  const findings: Finding[] = [];
  let at = reading;
  while (at.guard) {
    const { found } = at.guard;
    const { guard, objection } = finishWith(results, at.guard, 1, (guard) => ({
      guard,
      objection: objectionOf(guard, found, memoryFor),
    }));
    const enforced = objection === FAILED || guard.enforcement !== 'warn_only';
    if (objection) {
      const { verdict, reason } = objection;
      findings.push({ stage: 'gate.tool-result', guard: guard.name, verdict, enforced, reason });
      if (enforced && verdict === 'block')
        return { verdict, content: WITHHELD, findings, terminates: guard.enforcement === 'terminate' };
    }
    at = (objection && at.nextIfCut) ?? at.next ?? {};
  }
  return {
    verdict: at.content === undefined ? 'allow' : 'redact',
    content: at.content,
    findings,
    terminates: false,
  };
}

function objectionOf(
  { id, check }: Guard<ResultCheck>,
  found: Found | 'failed',
  memoryFor: (guardId: string) => Memory | undefined,
): Objected | undefined {
  if (found === 'failed') return FAILED;
  if (found.data === undefined) return found.objection;
  try {
    const reason = check.judgeInRun?.use(memoryFor(id), found.data);
    return reason === undefined ? undefined : { verdict: 'redact', reason };
  } catch {
    return FAILED;
  }
}
