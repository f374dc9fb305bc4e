import { Route, Workflow } from 'lucide-react';
import { Fragment, type ReactNode } from 'react';
import { Link } from 'wouter';
import { actionPath, runPath } from '../../api/address.js';
import { Badge } from '../../components/badge.js';
import { Reason, SideFindings } from '../../components/reason.js';
import { Text } from '../../components/text.js';
import { Time } from '../../components/time.js';
import { toast } from '../../components/toast.js';
import { Arguments } from './arguments.js';
import { Countdown } from './countdown.js';
import { DecisionBar } from './decision-bar.js';
import { type Approval, approve, useDecision } from './decisions.js';
import { doubtedArguments } from './provenance.js';

interface ApprovalCardProps {
  approval: Approval;
  onDecided: () => void;
  onDeny: () => void;
  onGrant: () => void;
}

/** Keyed by the action's id. */
export function ApprovalCard({ approval, onDecided, onDeny, onGrant }: ApprovalCardProps): ReactNode {
  const { revision, reason, findings = [], args, grantable } = approval;
  const approving = useDecision(
    () => approve(approval),
    onDecided,
    (error) => toast(error.message, 'error'),
  );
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
        isBusy={approving.isPending}
        onApprove={() => approving.mutate()}
        onDeny={onDeny}
        onGrant={grantable ? onGrant : undefined}
      />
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
