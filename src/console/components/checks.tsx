// biome-ignore-all lint/suspicious/noArrayIndexKey: the parts of one sentence never move.

import { Hand, Check as Tick, X } from 'lucide-react';
import type { ReactNode } from 'react';
import type { CheckResult } from '../../wire/action.js';
import type { Finding } from '../../wire/finding.js';
import { Badge, Text } from './text.js';

/** A quoted value comes from the agent, so a `;` or a backtick inside one must not split the reason. */
const CLAUSE = /(?:"(?:\\.|[^"\\])*"|[^;]|;(?! ))+/g;
const QUOTED_OR_NAME = /("(?:\\.|[^"\\])*"|`[^`]+`)/;

/** Shows the gate's reason with one clause on each line, and marks its names and quoted values. */
export function Reason({ children }: { children: string }): ReactNode {
  return (
    <ul className="reason">
      {children.match(CLAUSE)?.map((clause, index) => (
        <li key={index}>
          <Sentence text={clause.trim()} />
        </li>
      ))}
    </ul>
  );
}

/** What guards noticed that a reason leaves out: warnings and rewrites. */
export function SideFindings({ findings }: { findings: Finding[] }): ReactNode {
  return findings
    .filter(({ verdict, enforced }) => !enforced || verdict === 'mutate' || verdict === 'redact')
    .map(({ guard, verdict, enforced, reason }, index) => (
      <p key={index} className="row">
        <Text mono>{guard}</Text>
        <Badge>{enforced ? verdict : `${verdict}, not enforced`}</Badge>
        <span className="muted">
          <Sentence text={reason} />
        </span>
      </p>
    ));
}

export function Sentence({ text }: { text: string }): ReactNode {
  return text.split(QUOTED_OR_NAME).map((part, index) => {
    const isMarked = index % 2 === 1;
    return (
      <Text key={index} mono={isMarked} className={isMarked ? 'reason-name' : undefined}>
        {isMarked && part.startsWith('`') ? part.slice(1, -1) : part}
      </Text>
    );
  });
}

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

/** Removes the check's name from the start of its detail, because the name is already shown above it. */
function withoutName(detail: string, name: string): string {
  const lead = [`${name}: `, `\`${name}\`: `].find((text) => detail.startsWith(text));
  return detail.slice(lead?.length);
}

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
