import type { HistoryStep } from '../../wire/inspection/history.js';
import type { Statechart } from '../../wire/inspection/statechart.js';

/** The chart, with the steps numbered on their arrows. Every word in it is the machine's, and none an agent's. */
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
