import type { ActionHistory } from '../../wire/inspection/history.js';
import { visible } from '../../wire/visible.js';

export function historyText({ action, steps, why }: ActionHistory): string {
  const facts = Object.entries({
    action: action.action_id,
    tool: action.tool,
    agent: action.agent,
    run: action.run_id,
    state: action.state,
    reason: action.reason,
    result: action.result?.verdict,
    outcome: action.outcome?.status,
  }).flatMap(([label, value]) => (value ? [[label, value]] : []));
  const path = steps.map(({ at, event, from, to, receipt }) => [
    at,
    event,
    `${from} -> ${to}`,
    receipt?.receipt_id ?? '',
  ]);
  const checks = why.checks.map(({ result, name, detail = '' }, index) => [
    index === why.decisive ? '>' : '',
    result,
    name,
    detail,
  ]);
  const findings = [...action.findings, ...(action.result?.findings ?? [])].map(
    ({ guard, verdict, enforced, reason }) => [
      guard,
      enforced ? verdict : `${verdict} (not enforced)`,
      reason,
    ],
  );
  const sections = Object.entries({ Path: path, 'Why (> decided)': checks, Findings: findings })
    .filter(([, rows]) => rows.length > 0)
    .map(([title, rows]) => `${title}\n${columns(rows, '  ')}`);
  return [columns(facts, ''), ...sections].join('\n\n');
}

function columns(rows: string[][], indent: string): string {
  const shown = rows.map((row) => row.map((cell) => visible(cell)));
  const widthOf = (column: number): number => Math.max(...shown.map((row) => row[column]?.length ?? 0));
  return shown
    .map((row) => (indent + row.map((cell, column) => cell.padEnd(widthOf(column))).join('  ')).trimEnd())
    .join('\n');
}
