import type { Verdict } from '../../policy/verdict.js';
import { visible } from '../../wire/visible.js';
import { print } from '../print.js';

/** A verdict as `gate check` and `gate test` show it. */
export interface Report {
  tool: string;
  decision: Verdict['decision'];
  rule?: string;
  reason: string;
  why?: string;
  totals?: string[];
}

export function reportOf(tool: string, { decision, rule, liveReason, caps }: Verdict): Report {
  const words = decision === 'ask' ? { reason: 'a human decides', why: liveReason } : { reason: liveReason };
  return {
    tool,
    decision,
    rule,
    ...words,
    totals: caps.length > 0 ? caps.map(({ text }) => text) : undefined,
  };
}

export function printReport({ tool, decision, rule, reason, why, totals = [] }: Report, lead = ''): void {
  print(visible(`${lead}${decision.toUpperCase()}  ${tool}`));
  const lines = [
    ['rule:', rule],
    ['reason:', reason],
    ['why:', why],
    ...totals.map((total) => ['today:', total]),
  ];
  for (const [label = '', text] of lines) if (text) print(`  ${label.padEnd(7)} ${visible(text)}`);
}
