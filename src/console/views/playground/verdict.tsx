import { CircleCheck, CircleX, Hand } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Trial } from '../../../wire/inspection/playground.js';
import { Badge } from '../../components/badge.js';
import { Checks } from '../../components/checks.js';
import { Meter } from '../../components/meter.js';
import { Text } from '../../components/text.js';

const DECISIONS = {
  allow: { Icon: CircleCheck, tone: 'allowed', words: 'Would be allowed' },
  ask: { Icon: Hand, tone: 'pending', words: 'Would ask a person' },
  deny: { Icon: CircleX, tone: 'denied', words: 'Would be denied' },
} as const;

export function Verdict({ trial }: { trial: Trial }): ReactNode {
  const { decision, reason, why, caps, findings, rewritten_args: rewritten } = trial;
  const { Icon, tone, words } = DECISIONS[decision];
  return (
    <div className="stack playground-verdict">
      <div className="notice playground-decision" data-tone={tone} role="status">
        <Icon size={20} aria-hidden />
        <div>
          <strong>{words}</strong>
          <Text>{reason}</Text>
        </div>
      </div>
      <section>
        <h3>Checks, in order</h3>
        <Checks {...why} />
      </section>
      {caps.length > 0 && (
        <section>
          <h3>Totals with this call</h3>
          {caps.map(({ rule, used, adds = '0', limit, text }) => (
            <div key={rule} className="playground-cap">
              <Text className="muted">{text}</Text>
              <Meter value={Number(used) + Number(adds)} max={Number(limit)} label={rule} />
            </div>
          ))}
        </section>
      )}
      {findings.length > 0 && (
        <section>
          <h3>Findings</h3>
          {findings.map(({ guard, verdict, enforced, reason }) => (
            <p key={`${guard} ${reason}`} className="row">
              <Text mono>{guard}</Text>
              <Badge>{enforced ? verdict : `${verdict}, not enforced`}</Badge>
              <Text className="muted">{reason}</Text>
            </p>
          ))}
        </section>
      )}
      {rewritten && (
        <section>
          <h3>Arguments as a guard rewrote them</h3>
          <Text mono className="code-block">
            {rewritten}
          </Text>
        </section>
      )}
    </div>
  );
}
