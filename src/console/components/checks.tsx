import { Hand, Check as Tick, X } from 'lucide-react';
import type { ReactNode } from 'react';
import type { CheckResult } from '../../wire/action.js';
import { Badge } from './badge.js';
import { Sentence } from './reason.js';
import { Text } from './text.js';

const RESULTS = {
  pass: { Icon: Tick, tone: 'consumed', label: 'passed' },
  ask: { Icon: Hand, tone: 'pending', label: 'asked a person' },
  deny: { Icon: X, tone: 'denied', label: 'denied' },
} as const;

interface ChecksProps {
  checks: CheckResult[];
  /** The index of the check that decided. */
  decisive?: number;
}

/** A detail is written to stand alone, so it may begin with the name that is shown above it. */
function withoutName(detail: string, name: string): string {
  const lead = [`${name}: `, `\`${name}\`: `].find((text) => detail.startsWith(text));
  return detail.slice(lead?.length);
}

/** The checks in the order that they ran. */
export function Checks({ checks, decisive }: ChecksProps): ReactNode {
  return (
    <ol className="checks">
      {checks.map(({ name, result, detail }, index) => {
        const { Icon, tone, label } = RESULTS[result];
        return (
          <li key={index} data-tone={tone} className={index === decisive ? 'checks-decisive' : undefined}>
            <Icon className="checks-icon" role="img" aria-label={label} />
            <div>
              <Text mono>{name}</Text>
              {detail && (
                <p className="muted">
                  <Sentence text={withoutName(detail, name)} />
                </p>
              )}
            </div>
            {index === decisive && <Badge tone={tone}>decided</Badge>}
          </li>
        );
      })}
    </ol>
  );
}
