import { Plus, ShieldBan, Snowflake, Sun } from 'lucide-react';
import { type ReactNode, useId, useState } from 'react';
import { formatDuration } from '../../../wire/duration.js';
import { LIMITS } from '../../../wire/limits.js';
import type { ContainmentState, StandingGrant } from '../../../wire/operating.js';
import { useNow } from '../../api/clock.js';
import { useContained, useRules } from '../../api/queries.js';
import { Button, Field } from '../../components/button.js';
import { ContainDialog, ReleaseDialog } from '../../components/contain-dialogs.js';
import { OrderDialog } from '../../components/dialog.js';
import { Card, Empty, Loaded } from '../../components/layout.js';
import { Badge, Text } from '../../components/text.js';
import { Time } from '../../components/time.js';

export function FreezeButton({ isFrozen }: { isFrozen: boolean }): ReactNode {
  // The order is fixed at the click, so that someone else's freeze cannot reverse the open dialog.
  const [order, setOrder] = useState<'freeze' | 'unfreeze'>();
  const close = (): void => setOrder(undefined);
  return (
    <>
      <Button
        variant={isFrozen ? 'primary' : 'danger'}
        icon={isFrozen ? Sun : Snowflake}
        onClick={() => setOrder(isFrozen ? 'unfreeze' : 'freeze')}
      >
        {isFrozen ? 'Unfreeze' : 'Freeze'}
      </Button>
      {order === 'freeze' && (
        <OrderDialog
          title="Freeze the gate?"
          verb="Freeze the gate"
          done="The gate is frozen"
          isDangerous
          path="/operator/freeze"
          onClose={close}
        >
          <p className="muted">
            Every call is denied, nothing can be approved and no permit works until you unfreeze. A tool that
            is already running is not stopped.
          </p>
          <Field
            label="Reason"
            name="reason"
            maxLength={LIMITS.noteLength}
            placeholder="Agents see it in every denial."
          />
        </OrderDialog>
      )}
      {order === 'unfreeze' && (
        <OrderDialog
          title="Unfreeze the gate?"
          verb="Unfreeze the gate"
          done="The gate is open again"
          path="/operator/unfreeze"
          onClose={close}
        >
          <p className="muted">Calls go by the policy again. Unexpired permits and grants work again.</p>
        </OrderDialog>
      )}
    </>
  );
}

export function Grants({ grants }: { grants: StandingGrant[] }): ReactNode {
  const [isIssuing, setIssuing] = useState(false);
  const [ending, setEnding] = useState<StandingGrant>();
  const nowMs = useNow();
  const live = grants.filter((grant) => Date.parse(grant.expires_at) > nowMs);
  const issue = (
    <Button size="small" icon={Plus} onClick={() => setIssuing(true)}>
      New grant
    </Button>
  );
  return (
    <Card title="Standing grants" actions={issue} flush>
      {live.length === 0 && (
        <Empty title="No standing grants">A grant approves a bounded number of calls ahead.</Empty>
      )}
      <ul className="orders">
        {live.map((grant) => (
          <li key={grant.id}>
            <GrantSummary grant={grant} />
            <Button size="small" onClick={() => setEnding(grant)}>
              End
            </Button>
          </li>
        ))}
      </ul>
      {isIssuing && <IssueDialog onClose={() => setIssuing(false)} />}
      {ending && (
        <OrderDialog
          title="End this grant?"
          verb="End the grant"
          done="The grant has ended"
          isDangerous
          path={`/operator/grants/${ending.id}/end`}
          onClose={() => setEnding(undefined)}
        >
          <GrantSummary grant={ending} />
          <p className="muted">The calls that it covered will need approval again.</p>
        </OrderDialog>
      )}
    </Card>
  );
}

function GrantSummary({ grant }: { grant: StandingGrant }): ReactNode {
  const { tool, agent, uses, used, operator, expires_at } = grant;
  const leftMs = Date.parse(expires_at) - useNow();
  return (
    <div>
      <Text mono>{tool}</Text> <span className="muted">for</span>{' '}
      {agent ? <Text mono>{agent}</Text> : 'every agent'}
      <p className="muted small">
        {uses - used} of {uses} calls left · ends in {formatDuration(leftMs)} · by <Text>{operator}</Text>
      </p>
    </div>
  );
}

function IssueDialog({ onClose }: { onClose: () => void }): ReactNode {
  const rules = useRules();
  const listId = useId();
  return (
    <OrderDialog
      title="New standing grant"
      verb="Grant"
      done="Granted"
      path="/operator/grants"
      bodyOf={(fields) => ({ ...fields, uses: Number(fields.uses) })}
      onClose={onClose}
    >
      <p className="muted">
        The tool’s rule needs <code>allow_grants: true</code>. A mismatch or a cap still reaches a person.
      </p>
      <Field label="Tool" name="tool" required list={listId} autoComplete="off" autoCapitalize="none" />
      <datalist id={listId}>
        {rules.data?.tools.map(({ name, match }) => (
          <option key={name ?? match} value={name ?? match} />
        ))}
      </datalist>
      <div className="field-pair">
        <Field label="Duration" name="duration" required defaultValue="1h" placeholder="1m to 24h" />
        <Field
          label="Calls"
          name="uses"
          type="number"
          required
          min={1}
          max={LIMITS.grantUses}
          defaultValue={20}
        />
      </div>
      <Field label="Agent" name="agent" placeholder="Every agent" autoCapitalize="none" />
    </OrderDialog>
  );
}

const SHOWN_AT_A_TIME = 20;

export function Containment(): ReactNode {
  const [isContaining, setContaining] = useState(false);
  const [releasing, setReleasing] = useState<ContainmentState>();
  const [mostShown, setMostShown] = useState(SHOWN_AT_A_TIME);
  const query = useContained();
  const contain = (
    <Button size="small" icon={ShieldBan} onClick={() => setContaining(true)}>
      Contain
    </Button>
  );
  return (
    <Card title="Containment" actions={contain} flush>
      <Loaded query={query}>
        {({ contained }) =>
          contained.length === 0 ? (
            <Empty title="Nothing is contained">
              Stop one run, agent, server or caller, and leave the rest.
            </Empty>
          ) : (
            <ul className="orders">
              {contained.slice(0, mostShown).map((held) => (
                <li key={JSON.stringify([held.kind, held.id, held.caller, held.by])}>
                  <Held held={held} />
                  <Button size="small" onClick={() => setReleasing(held)}>
                    Release
                  </Button>
                </li>
              ))}
              {contained.length > mostShown && (
                <li>
                  <span className="muted">{(contained.length - mostShown).toLocaleString()} more</span>
                  <Button size="small" onClick={() => setMostShown(mostShown * 2)}>
                    Show more
                  </Button>
                </li>
              )}
            </ul>
          )
        }
      </Loaded>
      {isContaining && <ContainDialog onClose={() => setContaining(false)} />}
      {releasing && <ReleaseDialog target={releasing} onClose={() => setReleasing(undefined)} />}
    </Card>
  );
}

function Held({ held: { kind, id, caller, by, reason, at } }: { held: ContainmentState }): ReactNode {
  return (
    <div>
      <Badge tone="denied">{kind}</Badge> <Text mono>{id}</Text>
      {caller && <Text className="muted">{` of caller ${caller}`}</Text>}
      <p className="muted small">
        <Time at={at} /> · by <Text>{by}</Text>
        {reason && <Text>{` · ${reason}`}</Text>}
      </p>
    </div>
  );
}
