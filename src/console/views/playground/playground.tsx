import { useMutation } from '@tanstack/react-query';
import { FlaskConical } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Trial } from '../../../wire/inspection/playground.js';
import { post } from '../../api/client.js';
import { Card, Empty, Loading, Page, reveal } from '../../components/layout.js';
import { Badge, Text } from '../../components/text.js';
import { BLANK, CallForm, type Draft, readArguments, requestOf } from './call-form.js';
import './playground.css';
import { CircleCheck, CircleX, Hand } from 'lucide-react';
import { Checks, Reason, SideFindings } from '../../components/checks.js';
import { Meter } from '../../components/usage.js';

export function Playground(): ReactNode {
  const [draft, setDraft] = useState(BLANK);
  const [tried, setTried] = useState<Draft>();
  const [problem, setProblem] = useState<string>();
  const trial = useMutation({ mutationFn: (request: object) => post<Trial>('/operator/try', request) });

  function edit(edited: Draft): void {
    if (edited.args !== draft.args) setProblem(undefined);
    setDraft(edited);
  }

  function submit(): void {
    const read = readArguments(draft.args);
    if ('problem' in read) {
      setProblem(read.problem);
      trial.reset();
    } else {
      setTried(draft);
      trial.mutate(requestOf(draft, read.args));
    }
  }

  return (
    <Page
      title="Playground"
      description="Try a call against the live policy and totals. It changes nothing: no permit, prompt, charge or receipt."
    >
      <div className="stack playground">
        <Card title="Call">
          <CallForm draft={draft} problem={problem} onChange={edit} onSubmit={submit} />
        </Card>
        <Card title="Decision" actions={trial.data && tried !== draft && <Badge>edited since</Badge>}>
          {trial.isIdle && (
            <Empty icon={FlaskConical} title="No call tried yet">
              Choose a tool and its arguments to see what the gate would decide, check by check.
            </Empty>
          )}
          {trial.isPending && <Loading />}
          {trial.error && (
            <p className="notice" data-tone="denied" role="alert">
              <strong>The call could not be tried.</strong> <Text>{trial.error.message}</Text>
            </p>
          )}
          {trial.data && <TrialResult trial={trial.data} />}
        </Card>
      </div>
    </Page>
  );
}

const DECISIONS = {
  allow: { Icon: CircleCheck, tone: 'allowed', words: 'Would be allowed' },
  ask: { Icon: Hand, tone: 'pending', words: 'Would ask a person' },
  deny: { Icon: CircleX, tone: 'denied', words: 'Would be denied' },
} as const;

function TrialResult({ trial }: { trial: Trial }): ReactNode {
  const { decision, reason, why, caps, findings, rewritten_args: rewritten } = trial;
  const { Icon, tone, words } = DECISIONS[decision];
  return (
    <div className="stack playground-verdict">
      {/* On a phone the answer lies below the form. */}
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
