import { type ReactNode, useState } from 'react';
import { LIMITS } from '../../../wire/limits.js';
import { Button } from '../../components/button.js';
import { Dialog } from '../../components/dialog.js';
import { Text } from '../../components/text.js';
import type { Approval, GrantTerms } from './decisions.js';
import { useArmed } from './use-armed.js';

const DURATIONS = { '15m': '15 minutes', '1h': '1 hour', '4h': '4 hours', '24h': '24 hours' };

interface DialogProps<Answer> {
  approval: Approval;
  onSubmit: (answer: Answer) => void;
  onClose: () => void;
}

export function DenyDialog(props: DialogProps<string> & { draft: string }): ReactNode {
  const { approval, draft, onSubmit, onClose } = props;
  const [note, setNote] = useState(draft);
  return (
    <Dialog title="Deny this call" onClose={onClose}>
      <form className="stack" action={() => onSubmit(note)}>
        <p>
          <Text mono>{approval.tool}</Text> will not run. A note goes to the agent, and on the receipt.
        </p>
        <label className="field">
          Note (optional)
          <input
            value={note}
            maxLength={LIMITS.noteLength}
            placeholder="What should it do instead?"
            onChange={({ target }) => setNote(target.value)}
          />
        </label>
        <div className="dialog-actions">
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" variant="danger">
            Deny
          </Button>
        </div>
      </form>
    </Dialog>
  );
}

export function GrantDialog({ approval, onSubmit, onClose }: DialogProps<GrantTerms>): ReactNode {
  const { isArmed } = useArmed();
  const agent = approval.agent || undefined;
  const submit = (form: FormData): void =>
    onSubmit({ uses: Number(form.get('uses')), duration: String(form.get('duration')), agent });
  return (
    <Dialog title="Approve, and grant more" onClose={onClose}>
      <form
        className="stack"
        action={submit}
        onKeyDown={(event) => event.repeat && event.key === 'Enter' && event.preventDefault()}
      >
        <p>
          This call is approved, and further calls to <Text mono>{approval.tool}</Text> by{' '}
          {agent ? <Text mono>{agent}</Text> : <strong>any agent</strong>} pass without a prompt. Guards,
          argument rules and caps still apply.
        </p>
        <div className="grant-terms">
          <label className="field">
            Further calls
            <input name="uses" type="number" required min={1} max={LIMITS.grantUses} defaultValue={10} />
          </label>
          <label className="field">
            Within
            <select name="duration" defaultValue="1h">
              {Object.entries(DURATIONS).map(([value, words]) => (
                <option key={value} value={value}>
                  {words}
                </option>
              ))}
            </select>
          </label>
        </div>
        <div className="dialog-actions">
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" variant="primary" disabled={!isArmed}>
            Approve and grant
          </Button>
        </div>
      </form>
    </Dialog>
  );
}
