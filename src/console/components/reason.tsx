// biome-ignore-all lint/suspicious/noArrayIndexKey: the parts of one sentence never move.
import type { ReactNode } from 'react';
import type { Finding } from '../../wire/finding.js';
import { Badge } from './badge.js';
import { Text } from './text.js';

/** A quoted value is the agent's, so a `;` or a backtick inside one is no punctuation of the gate's. */
const CLAUSE = /(?:"(?:\\.|[^"\\])*"|[^;]|;(?! ))+/g;
const QUOTED_OR_NAME = /("(?:\\.|[^"\\])*"|`[^`]+`)/;

/** The gate's reason, one ground a line, with its names and quoted values set off. */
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
