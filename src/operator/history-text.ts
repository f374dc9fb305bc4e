import type { ActionHistory, HistoryStep, Statechart } from '../wire/inspection/actions.js';
import { visible } from '../wire/visible.js';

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

/** Draws the statechart with the steps numbered on their arrows. It holds no text from an agent, so nothing is escaped. */
export function mermaidOf({ initial, states, transitions }: Statechart, steps: HistoryStep[] = []): string {
  // Mermaid draws only one arrow from a state to itself, so the events between two states share theirs.
  const arrows = new Map<string, string[]>();
  for (const { from, to, event } of transitions) {
    const numbers = steps.flatMap((step, index) =>
      step.from === from && step.event === event ? index + 1 : [],
    );
    const label = numbers.length > 0 ? `${event} (step ${numbers.join(' and ')})` : event;
    const arrow = `${from} --> ${to}`;
    arrows.set(arrow, [...(arrows.get(arrow) ?? []), label]);
  }
  const visited = states
    .map(({ name }) => name)
    .filter((name) => steps.some(({ from, to }) => name === from || name === to));
  const lines = [
    `[*] --> ${initial}`,
    ...Array.from(arrows, ([arrow, labels]) => `${arrow}: ${labels.join(', ')}`),
    ...states.filter(({ final }) => final).map(({ name }) => `${name} --> [*]`),
  ];
  if (visited.length > 0)
    lines.push('classDef visited stroke-width:3px,font-weight:bold', `class ${visited.join(', ')} visited`);
  return ['stateDiagram-v2', ...lines].join('\n  ');
}
