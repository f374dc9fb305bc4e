// biome-ignore-all lint/suspicious/noArrayIndexKey: the parts of one sentence never move.
import type { ReactNode } from 'react';
import type { Finding } from '../../../wire/finding.js';
import { Badge } from '../../components/badge.js';
import { Text } from '../../components/text.js';

/** A quoted value is the agent's, so a `;` or a backtick inside one is no punctuation of the gate's. */
const CLAUSE = /(?:"(?:\\.|[^"\\])*"|[^;]|;(?! ))+/g;
const QUOTED_OR_NAME = /("(?:\\.|[^"\\])*"|`[^`]+`)/;
/** How the provenance guard words its finding. */
const NO_ORIGIN = /^a value in (.+?) came from neither the user nor a trusted source/;
const VERDICTS = { block: 'would block', ask: 'would ask', mutate: 'rewrote', redact: 'redacted' };

export function doubtedArguments(findings: Finding[]): string[] {
  return findings.flatMap(({ reason }) => {
    const names = NO_ORIGIN.exec(reason)?.[1] ?? '';
    return Array.from(names.matchAll(/`\/?([^`/]+)[^`]*`/g), ([, name = '']) => name);
  });
}

/** Why a person is asked, and what guards noticed besides. An enforced objection is already in the reason. */
export function Grounds({ reason, findings }: { reason: string; findings: Finding[] }): ReactNode {
  const besides = findings.filter(({ verdict, enforced }) => !enforced || verdict !== 'ask');
  return (
    <section className="approval-section">
      <h3>Why you are asked</h3>
      <ul className="notice grounds" data-tone="pending">
        {reason.match(CLAUSE)?.map((clause, index) => (
          <li key={index}>
            <Sentence text={clause.trim()} />
          </li>
        ))}
      </ul>
      {besides.map(({ guard, verdict, enforced, reason }, index) => (
        <p key={index} className="row">
          <Text mono>{guard}</Text>
          <Badge>{enforced ? VERDICTS[verdict] : `warns: ${VERDICTS[verdict]}`}</Badge>
          <Text className="muted">{reason}</Text>
        </p>
      ))}
    </section>
  );
}

function Sentence({ text }: { text: string }): ReactNode {
  return text.split(QUOTED_OR_NAME).map((part, index) => {
    const isMarked = index % 2 === 1;
    return (
      <Text key={index} mono={isMarked}>
        {isMarked && part.startsWith('`') ? part.slice(1, -1) : part}
      </Text>
    );
  });
}
