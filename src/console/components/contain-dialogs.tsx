import type { ReactNode } from 'react';
import { CONTAINABLES } from '../../wire/choices.js';
import { LIMITS } from '../../wire/limits.js';
import type { ContainmentState } from '../../wire/operating.js';
import { Field } from './button.js';
import { OrderDialog } from './dialog.js';
import { Text } from './text.js';

type Target = Pick<ContainmentState, 'kind' | 'id'>;

/** Without a `target`, the dialog asks for one. */
export function ContainDialog({ target, onClose }: { target?: Target; onClose: () => void }): ReactNode {
  return (
    <OrderDialog
      title={target ? `Contain this ${target.kind}?` : 'Contain'}
      verb="Contain"
      done="Contained"
      isDangerous
      path="/operator/contain"
      bodyOf={(fields) => ({ ...fields, ...target })}
      onClose={onClose}
    >
      <p className="muted">
        Its calls are denied until you release it. A run takes the runs below it along. A tool that is already
        running is not stopped.
      </p>
      {target ? (
        <Text mono className="code-block">
          {target.id}
        </Text>
      ) : (
        <>
          <label className="field">
            Kind
            <select name="kind" defaultValue="agent">
              {CONTAINABLES.map((kind) => (
                <option key={kind}>{kind}</option>
              ))}
            </select>
          </label>
          <label className="field">
            Name or id
            <input name="id" required autoComplete="off" autoCapitalize="none" spellCheck={false} />
            <span className="muted small">Letter case counts, and a typo is not caught.</span>
          </label>
        </>
      )}
      <Field
        label="Reason"
        name="reason"
        maxLength={LIMITS.noteLength}
        placeholder="Optional. Agents never see it."
      />
    </OrderDialog>
  );
}

export function ReleaseDialog(props: { target: ContainmentState; onClose: () => void }): ReactNode {
  const { target, onClose } = props;
  return (
    <OrderDialog
      title={`Release this ${target.kind}?`}
      verb="Release"
      done="Released"
      path="/operator/release"
      bodyOf={() => ({ kind: target.kind, id: target.id, by: target.by, caller: target.caller })}
      onClose={onClose}
    >
      <p className="muted">
        This lifts only the containment by <Text>{target.by}</Text>. Unless another holds it too, its calls go
        by the policy again, and its unexpired permits work again.
      </p>
      <Text mono className="code-block">
        {target.id}
      </Text>
    </OrderDialog>
  );
}
