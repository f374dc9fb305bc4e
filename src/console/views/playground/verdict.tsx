import { CircleCheck, CircleX, Hand } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Trial } from '../../../wire/inspection/playground.js';
import { Checks } from '../../components/checks.js';
import { Meter } from '../../components/meter.js';
import { Reason, SideFindings } from '../../components/reason.js';
import { Text } from '../../components/text.js';

const DECISIONS = {
  allow: { Icon: CircleCheck, tone: 'allowed', words: 'Would be allowed' },
  ask: { Icon: Hand, tone: 'pending', words: 'Would ask a person' },
  deny: { Icon: CircleX, tone: 'denied', words: 'Would be denied' },
} as const;

/** On a phone the answer lies below the form. */
function reveal(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: 'nearest' });
}

export function Verdict({ trial }: { trial: Trial }): ReactNode {
  const { decision, reason, why, caps, findings, rewritten_args: rewritten } = trial;
  const { Icon, tone, words } = DECISIONS[decision];
  return (
    <div className="stack playground-verdict">
      <div ref={reveal} className="notice playground-decision" data-tone={tone} role="status">
        <Icon size={20} aria-hidden />
        <div>
          <strong>{words}</strong>
          <Reason>{reason}</Reason>
        </div>
      </div>
      <section>
        <h3>Checks, in order</h3>
        <Checks {...why} />
      </section>
      {caps.length > 0 && (
        <section>
          <h3>Totals with this call</h3>
          {caps.map(({ rule, used, adds, limit }) => (
            <div key={rule} className="playground-cap">
              <p className="row">
                <Text mono>{rule}</Text>
                <Text className="muted">{`${used} used + ${adds ?? 'an amount that cannot be counted'}, of ${limit}`}</Text>
              </p>
              <Meter value={Number(used) + Number(adds ?? 0)} max={Number(limit)} label={rule} />
            </div>
          ))}
        </section>
      )}
      <SideFindings findings={findings} />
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
