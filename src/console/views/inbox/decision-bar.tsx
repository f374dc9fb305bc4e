import { Check, KeyRound, X } from 'lucide-react';
import { type ComponentProps, type ReactNode, useRef } from 'react';
import { Button } from '../../components/button.js';
import { useShortcuts } from '../../components/use-shortcuts.js';
import { useArmed } from './use-armed.js';

interface DecisionBarProps {
  isBusy: boolean;
  onApprove: () => void;
  onDeny: () => void;
  /** Absent when the tool's rule allows no grants. */
  onGrant?: () => void;
}

export function DecisionBar({ isBusy, onApprove, onDeny, onGrant }: DecisionBarProps): ReactNode {
  const { isArmed, disarm } = useArmed();
  const isReady = isArmed && !isBusy;
  // A key that comes too early starts the wait again, so drumming on one approves nothing unseen.
  const whenReady = (action?: () => void): (() => void) | undefined => (isReady ? action : disarm);
  useShortcuts({ a: whenReady(onApprove), d: whenReady(onDeny), g: whenReady(onGrant) });
  return (
    <footer className="decision-bar">
      <ArmedButton variant="primary" icon={Check} isArmed={isReady} onPress={onApprove} shortcut="a">
        Approve
      </ArmedButton>
      <ArmedButton variant="danger" icon={X} isArmed={isReady} onPress={onDeny} shortcut="d">
        Deny…
      </ArmedButton>
      {onGrant && (
        <ArmedButton icon={KeyRound} isArmed={isReady} onPress={onGrant} shortcut="g">
          Grant…
        </ArmedButton>
      )}
      <span className="decision-folded small">Part of this call is folded away.</span>
    </footer>
  );
}

interface ArmedButtonProps extends ComponentProps<typeof Button> {
  isArmed: boolean;
  onPress: () => void;
  shortcut: string;
}

/** A click counts only if the button was armed when it went down, and it is not part of a double click. */
function ArmedButton({ isArmed, onPress, shortcut, children, ...rest }: ArmedButtonProps): ReactNode {
  const wentDownArmed = useRef(false);
  return (
    <Button
      {...rest}
      aria-disabled={!isArmed}
      aria-keyshortcuts={shortcut}
      onPointerDown={() => {
        wentDownArmed.current = isArmed;
      }}
      onKeyDown={(event) => event.repeat && event.key === 'Enter' && event.preventDefault()}
      onClick={({ detail: clicks }) => {
        if (isArmed && (clicks === 0 || (clicks === 1 && wentDownArmed.current))) onPress();
      }}
    >
      {children}
      <kbd aria-hidden>{shortcut}</kbd>
    </Button>
  );
}
