import { Check, KeyRound, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button } from '../../components/button.js';
import { DecisionButton } from '../../components/decision.js';
import { useShortcuts } from '../../components/use-shortcuts.js';
import { useArmed } from './use-armed.js';

interface DecisionBarProps {
  isBusy: boolean;
  onApprove: () => void;
  onDeny: () => void;
  /** Absent when the tool's rule allows no grants. */
  onGrant?: () => void;
}

/** Deny and Grant only open a dialog, so they work at once, and the note that follows has a field to go to. */
export function DecisionBar({ isBusy, onApprove, onDeny, onGrant }: DecisionBarProps): ReactNode {
  const { isArmed, disarm } = useArmed();
  useShortcuts({ d: onDeny, g: onGrant });
  return (
    <footer className="decision-bar">
      <DecisionButton
        verb="Approve"
        effect="release"
        icon={Check}
        isReady={isArmed && !isBusy}
        onDecide={onApprove}
        // The wait starts again, so drumming on the chord approves nothing unseen.
        onTooEarly={disarm}
      />
      <Button variant="danger" icon={X} aria-keyshortcuts="d" onClick={onDeny}>
        Deny… <kbd aria-hidden>d</kbd>
      </Button>
      {onGrant && (
        <Button icon={KeyRound} aria-keyshortcuts="g" onClick={onGrant}>
          Grant… <kbd aria-hidden>g</kbd>
        </Button>
      )}
      <span className="decision-folded small">Part of this call is folded away.</span>
    </footer>
  );
}
