import { Route, Workflow } from 'lucide-react';
import { Fragment, type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import { messageOf } from '../../../wire/errors.js';
import { actionPath, runPath } from '../../api/address.js';
import { ApiError } from '../../api/client.js';
import { queryClient } from '../../api/query-client.js';
import { Badge } from '../../components/badge.js';
import { Reason, SideFindings } from '../../components/reason.js';
import { Text } from '../../components/text.js';
import { Time } from '../../components/time.js';
import { toast } from '../../components/toast.js';
import { Arguments } from './arguments.js';
import { Countdown } from './countdown.js';
import { DecisionBar } from './decision-bar.js';
import { type Approval, approve, approveAndGrant, deny } from './decisions.js';
import { DenyDialog, GrantDialog } from './dialogs.js';
import { doubtedArguments } from './provenance.js';

/** Keyed by the action's id. */
export function ApprovalCard({
  approval,
  onDecided,
}: {
  approval: Approval;
  onDecided: () => void;
}): ReactNode {
  const { revision, reason, findings = [], args, grantable } = approval;
  const [isBusy, setBusy] = useState(false);
  const [isDenying, setDenying] = useState(false);
  /** Kept, in case the denial does not reach the gate. */
  const [note, setNote] = useState('');
  /** The revision that the grant dialog was opened on. It closes when another takes its place. */
  const [granting, setGranting] = useState<number>();

  async function decide(send: () => Promise<void>): Promise<void> {
    setDenying(false);
    setGranting(undefined);
    setBusy(true);
    try {
      await send();
      onDecided();
    } catch (error) {
      const isRefusal = error instanceof ApiError && error.status === 409;
      toast(isRefusal ? `Your decision did not count: ${error.message}` : messageOf(error), 'error');
    }
    await queryClient.invalidateQueries({ queryKey: ['pending'] });
    setBusy(false);
  }

  return (
    <article className="card approval" aria-label="The selected call">
      <Heading approval={approval} />
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it. */}
      <div className="approval-body stack" tabIndex={0}>
        {revision > 1 && (
          <p className="notice" data-tone="accent" role="status">
            <strong>Revision {revision}.</strong> Totals have moved since this call was first shown, so an
            earlier approval does not count. Look again.
          </p>
        )}
        <section className="approval-section">
          <h3>Why you are asked</h3>
          <div className="notice" data-tone="pending">
            <Reason>{reason}</Reason>
          </div>
          <SideFindings findings={findings} />
          <Facts
            facts={{
              Totals: approval.totals,
              Target: [approval.precondition],
              Folder: [approval.cwd],
              Server: [approval.server],
            }}
          />
        </section>
        <Arguments args={args} doubted={doubtedArguments(findings)} />
        <Facts facts={{ Caller: [approval.caller], Run: [approval.run_id], Action: [approval.action_id] }} />
      </div>
      <DecisionBar
        key={revision}
        isBusy={isBusy}
        onApprove={() => decide(() => approve(approval))}
        onDeny={() => setDenying(true)}
        onGrant={grantable ? () => setGranting(revision) : undefined}
      />
      {isDenying && (
        <DenyDialog
          approval={approval}
          draft={note}
          onSubmit={(typed) => {
            setNote(typed);
            void decide(() => deny(approval, typed));
          }}
          onClose={() => setDenying(false)}
        />
      )}
      {granting === revision && (
        <GrantDialog
          approval={approval}
          onSubmit={(terms) => void decide(() => approveAndGrant(approval, terms))}
          onClose={() => setGranting(undefined)}
        />
      )}
    </article>
  );
}

function Heading({ approval }: { approval: Approval }): ReactNode {
  const { action_id, tool, agent, caller, run_id, risk, asked_at, expires_at } = approval;
  return (
    <header className="approval-heading">
      <div>
        <div className="row">
          <h2>
            <Text mono className="approval-tool">
              {tool}
            </Text>
          </h2>
          {risk === 'high' && <Badge tone="denied">high risk</Badge>}
          <Countdown until={expires_at} />
        </div>
        <p className="muted">
          Asked <Time at={asked_at} /> by {agent ? <Text mono>{agent}</Text> : 'an unnamed agent'}
        </p>
      </div>
      <div className="row">
        {run_id && (
          <Link className="button button-small" href={runPath(run_id, caller)}>
            <Route size={14} aria-hidden /> Run
          </Link>
        )}
        <Link className="button button-small" href={actionPath(action_id)}>
          <Workflow size={14} aria-hidden /> Inspect
        </Link>
      </div>
    </header>
  );
}

function Facts({ facts }: { facts: Record<string, (string | undefined)[]> }): ReactNode {
  const given = Object.entries(facts).filter(([, values]) => values.some(Boolean));
  if (given.length === 0) return null;
  return (
    <dl className="facts">
      {given.map(([name, values]) => (
        <Fragment key={name}>
          <dt>{name}</dt>
          {values.map((value) => (
            <dd key={value}>
              <Text mono>{value}</Text>
            </dd>
          ))}
        </Fragment>
      ))}
    </dl>
  );
}
