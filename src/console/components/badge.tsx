import type { ReactNode } from 'react';
import type { ActionState } from '../../wire/action.js';

/** Any element with `data-tone` gets `--tone`, `--tone-text` and `--tone-soft`. */
export type Tone = ActionState | 'accent' | 'neutral';

export function Badge({ tone = 'neutral', children }: { tone?: Tone; children: ReactNode }): ReactNode {
  return (
    <span className="badge" data-tone={tone}>
      {children}
    </span>
  );
}

export function StateBadge({ state }: { state: ActionState }): ReactNode {
  return (
    <Badge tone={state}>
      <span className="dot" />
      {state}
    </Badge>
  );
}
