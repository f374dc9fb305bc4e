import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { ActionHistory } from '../../../wire/inspection/actions.js';
import { inboxPath, runPath } from '../../api/address.js';
import { Checks, Reason } from '../../components/checks.js';
import { Card } from '../../components/layout.js';
import { Text } from '../../components/text.js';

export function Why({ history: { action, why } }: { history: ActionHistory }): ReactNode {
  const facts = {
    'Decided by': action.operator ?? action.decided_by,
    Note: action.note,
    Result: action.result?.verdict,
    Outcome: action.outcome?.status,
    Agent: action.agent,
    Caller: action.caller,
    Server: action.server,
    Action: action.action_id,
    Arguments: action.args_hash,
    Policy: action.policy_hash,
  };
  return (
    <Card
      title="Why"
      className="inspector-why"
      actions={
        action.state === 'pending' && <Link href={inboxPath(action.action_id)}>Decide in the inbox</Link>
      }
    >
      <div className="stack">
        {action.reason && !why.checks.some(({ detail }) => detail === action.reason) && (
          <Reason>{action.reason}</Reason>
        )}
        <Checks checks={why.checks} decisive={why.decisive} />
        <dl className="facts">
          {Object.entries(facts)
            .filter(([, value]) => value)
            .map(([name, value]) => (
              <div key={name}>
                <dt>{name}</dt>
                <dd>
                  <Text mono truncate={value === action.args_hash || value === action.policy_hash}>
                    {value}
                  </Text>
                </dd>
              </div>
            ))}
          {action.run_id && (
            <div>
              <dt>Run</dt>
              <dd>
                <Link href={runPath(action.run_id, action.caller)}>
                  <Text mono>{action.run_id}</Text>
                </Link>
              </dd>
            </div>
          )}
        </dl>
      </div>
    </Card>
  );
}
