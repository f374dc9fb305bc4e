import { useMutation } from '@tanstack/react-query';
import { FlaskConical } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Trial } from '../../../wire/inspection/playground.js';
import { post } from '../../api/client.js';
import { Badge } from '../../components/badge.js';
import { Card } from '../../components/card.js';
import { Page } from '../../components/page.js';
import { Empty, Loading } from '../../components/states.js';
import { Text } from '../../components/text.js';
import { CallForm } from './call-form.js';
import { BLANK, type Draft, readArguments, requestOf } from './draft.js';
import { Verdict } from './verdict.js';
import './playground.css';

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
      <div className="playground">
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
          {trial.data && <Verdict trial={trial.data} />}
        </Card>
      </div>
    </Page>
  );
}
