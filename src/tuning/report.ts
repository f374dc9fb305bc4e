import { print } from '../cli/print.js';
import type { PolicyDecision } from '../policy/decision.js';
import type { Finding } from '../wire/finding.js';
import type { Json } from '../wire/json.js';
import { visible } from '../wire/visible.js';
import { writeJson } from '../wire/write-json.js';

/** A verdict as `gate check` and `gate test` show it. */
export interface Report {
  tool: string;
  decision: PolicyDecision['decision'];
  rule?: string;
  reason: string;
  why?: string;
  totals?: string[];
  findings?: Finding[];
  /** Only when a guard has rewritten them. */
  args?: Json;
  terminate?: boolean;
}

export function reportOf(tool: string, verdict: PolicyDecision, rewrittenArgs?: Json): Report {
  const { decision, rule, liveReason, caps, findings, terminatedBy } = verdict;
  const words = decision === 'ask' ? { reason: 'a human decides', why: liveReason } : { reason: liveReason };
  return {
    tool,
    decision,
    rule,
    ...words,
    totals: caps.length > 0 ? caps.map(({ text }) => text) : undefined,
    findings: findings.length > 0 ? findings.map(({ concealed: _, ...finding }) => finding) : undefined,
    args: rewrittenArgs,
    terminate: terminatedBy.length > 0 || undefined,
  };
}

export function printReport(report: Report, lead = '', margin = ''): void {
  const { tool, decision, rule, reason, why, totals = [], findings = [], args, terminate } = report;
  print(visible(`${margin}${lead}${decision.toUpperCase()}  ${tool}`));
  const show = (label: string, text?: string): void => printDetail(margin, label, text);
  show('rule:', rule);
  show('reason:', reason);
  show('why:', why);
  for (const total of totals) show('today:', total);
  for (const finding of findings) show('guard:', describeFinding(finding));
  if (args !== undefined) show('args:', writeJson(args));
  if (terminate) show('run:', 'terminated');
}

export function printDetail(margin: string, label: string, text?: string): void {
  if (text) print(`${margin}  ${label.padEnd(7)} ${visible(text)}`);
}

export function describeFinding({ guard, verdict, enforced, reason }: Finding): string {
  return `${guard} (${verdict}${enforced ? '' : ', not enforced'}): ${reason}`;
}
