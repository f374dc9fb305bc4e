import { Ban, Check, CornerDownRight, Hand, KeyRound, ShieldAlert, TimerOff } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { Finding } from '../../../wire/finding.js';
import type { ActionSummary } from '../../../wire/inspection/actions.js';
import { actionPath } from '../../api/address.js';
import { Sentence } from '../../components/checks.js';
import { Empty } from '../../components/layout.js';
import { Badge, Text, type Tone } from '../../components/text.js';
import { formatSpan, Time } from '../../components/time.js';

const ICONS = { pending: Hand, allowed: KeyRound, consumed: Check, denied: Ban, expired: TimerOff };
const RESULTS: Record<string, string> = {
  allow: 'Result passed to the model',
  redact: 'Result redacted',
  block: 'Result withheld from the model',
};

export function Timeline({ calls }: { calls: ActionSummary[] }): ReactNode {
  if (calls.length === 0) return <Empty title="No calls" />;
  return (
    <ol className="timeline">
      {calls.map((call) => (
        <Call key={call.action_id} call={call} />
      ))}
    </ol>
  );
}

function Call({ call }: { call: ActionSummary }): ReactNode {
  const { action_id, tool, state, rule, reason, operator, note, findings, result, outcome } = call;
  const Icon = ICONS[state];
  const isToldByFinding = !operator && findings.some((finding) => reason.endsWith(finding.reason));
  const spanMs = Date.parse(outcome?.completed_at ?? call.updated_at) - Date.parse(call.asked_at);
  return (
    <li data-tone={state}>
      <Icon className="timeline-mark" aria-hidden />
      <div className="timeline-call">
        <div className="row">
          <Link href={actionPath(action_id)} className="feed-opener timeline-tool">
            <Text mono>{tool}</Text>
          </Link>
          <Badge tone={state}>{state}</Badge>
          {outcome && (
            <Badge tone={outcome.status === 'failed' ? 'denied' : 'neutral'}>{outcome.status}</Badge>
          )}
          <span className="timeline-when muted small">
            {spanMs > 0 && `${formatSpan(spanMs)} · `}
            <Time at={call.asked_at} format="clock" />
          </span>
        </div>
        <p className="muted" hidden={isToldByFinding}>
          <Sentence text={reason} />
          {operator && !reason.includes(operator) && <Text>{` · ${operator}`}</Text>}
          {rule && !reason.includes(rule) && <Text mono>{` · ${rule}`}</Text>}
        </p>
        {note && (
          <Text multiline className="timeline-note">
            {note}
          </Text>
        )}
        <Findings findings={findings} />
        {result && (
          <p className="row muted small">
            <CornerDownRight size={13} aria-hidden />
            {RESULTS[result.verdict] ?? result.verdict}
          </p>
        )}
        <Findings findings={result?.findings ?? []} />
      </div>
    </li>
  );
}

function Findings({ findings }: { findings: Finding[] }): ReactNode {
  return findings.map((finding) => (
    <p
      key={`${finding.guard} ${finding.reason}`}
      className="notice timeline-finding"
      data-tone={toneOf(finding)}
    >
      <ShieldAlert size={14} aria-hidden />
      <span>
        <Text mono>{finding.guard}</Text> <strong>{finding.verdict}</strong>
        {!finding.enforced && ' (warning only)'} · <Sentence text={finding.reason} />
      </span>
    </p>
  ));
}

function toneOf({ enforced, verdict }: Finding): Tone {
  if (!enforced) return 'neutral';
  return verdict === 'block' ? 'denied' : 'pending';
}
