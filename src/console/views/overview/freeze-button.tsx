import { Snowflake, Sun } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { LIMITS } from '../../../wire/limits.js';
import { Button } from '../../components/button.js';
import { OrderDialog } from '../../components/dialog.js';

export function FreezeButton({ isFrozen }: { isFrozen: boolean }): ReactNode {
  // Fixed at the click: if somebody else freezes meanwhile, the open dialog must not become its opposite.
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
          <label className="field">
            Reason
            <input name="reason" maxLength={LIMITS.noteLength} placeholder="Agents see it in every denial." />
          </label>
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
