/**
 * Everything that decides a call or gives an order goes through `DecisionButton`. It reacts to a click or to
 * a key chord, and never to a letter, Space or Enter alone, so typing cannot decide by accident.
 */
import type { LucideIcon } from 'lucide-react';
import { type KeyboardEvent, type ReactNode, useCallback, useEffect, useRef, useState } from 'react';
import { Button } from './button.js';
import { Text } from './text.js';
import { useKeyDown } from './use-shortcuts.js';

const COMMAND = /Mac|iPhone|iPad/.test(navigator.userAgent) ? '⌘' : 'Ctrl';

/** Many people end a message with Ctrl+Enter, so that chord can only stop something, and never release it. */
const EFFECTS = {
  stop: { variant: 'danger', needsShift: false, chord: 'Enter' },
  release: { variant: 'primary', needsShift: true, chord: 'Shift+Enter' },
} as const;

type Effect = keyof typeof EFFECTS;

export function chordOf(effect: Effect): string {
  return `${COMMAND}+${EFFECTS[effect].chord}`;
}

interface DecisionButtonProps {
  verb: string;
  effect: Effect;
  icon?: LucideIcon;
  isReady: boolean;
  onDecide: () => void;
  /** Called for a chord that comes while the button is not ready. */
  onTooEarly?: () => void;
}

export function DecisionButton(props: DecisionButtonProps): ReactNode {
  const { verb, effect, icon, isReady, onDecide, onTooEarly } = props;
  const { variant, needsShift, chord } = EFFECTS[effect];
  const button = useRef<HTMLButtonElement>(null);
  const wentDownReady = useRef(false);
  const [isHinting, setHinting] = useState(false);

  useKeyDown((event) => {
    const isInFront = button.current?.closest('dialog') === document.querySelector('dialog[open]');
    if (event.key !== 'Enter' || event.isComposing || !isInFront) return;
    if ((event.ctrlKey || event.metaKey) && !event.altKey && event.shiftKey === needsShift) {
      event.preventDefault();
      if (!event.repeat) (isReady ? onDecide : onTooEarly)?.();
    } else if (event.target instanceof HTMLInputElement) setHinting(true);
  });

  /** A browser would turn these keys into a click. A screen reader's own command clicks with no key. */
  function refuseKey(event: KeyboardEvent): void {
    if (event.key !== 'Enter' && event.key !== ' ') return;
    event.preventDefault();
    if (event.type === 'keydown' && !event.ctrlKey && !event.metaKey) setHinting(true);
  }

  return (
    <>
      <Button
        ref={button}
        variant={variant}
        icon={icon}
        aria-disabled={!isReady}
        aria-keyshortcuts={`Control+${chord} Meta+${chord}`}
        onKeyDown={refuseKey}
        onKeyUp={refuseKey}
        onPointerDown={() => {
          wentDownReady.current = isReady;
        }}
        // A click counts only if the button was ready when it went down, and it is not part of a double click.
        onClick={({ detail: clicks }) => {
          if (isReady && (clicks === 0 || (clicks === 1 && wentDownReady.current))) onDecide();
        }}
      >
        {verb}
        <kbd aria-hidden>{chordOf(effect)}</kbd>
      </Button>
      {isHinting && isReady && (
        <span className="decision-hint small" role="alert">
          Typing never decides. Click the button, or press {chordOf(effect)}.
        </span>
      )}
    </>
  );
}

interface DecisionFormProps extends Omit<DecisionButtonProps, 'onDecide'> {
  /** Why the last try failed, or why none can be made. */
  problem?: string;
  onDecide: (fields: FormData) => void;
  onCancel: () => void;
  children: ReactNode;
}

/** The form of a dialog that decides. Enter in a field does not submit it, and a failure leaves it as typed. */
export function DecisionForm(props: DecisionFormProps): ReactNode {
  const { problem, onDecide, onCancel, children, ...button } = props;
  const form = useRef<HTMLFormElement>(null);
  return (
    <form ref={form} className="stack" onSubmit={(event) => event.preventDefault()}>
      {children}
      {problem && (
        <p className="notice" data-tone="denied" role="alert">
          <Text>{problem}</Text>
        </p>
      )}
      <div className="dialog-actions">
        <Button onClick={onCancel}>Cancel</Button>
        <DecisionButton
          {...button}
          onDecide={() => form.current?.reportValidity() && onDecide(new FormData(form.current))}
        />
      </div>
    </form>
  );
}

/** This is longer than a person needs to notice that the screen has changed, and to hold back a click. */
const ARMING_MS = 600;

/**
 * False until the component has been in sight for a moment. `disarm` starts that moment again.
 * Give the component a `key` that names what it shows, so that nothing new inherits the wait.
 */
export function useArmed(): { isArmed: boolean; disarm: () => void } {
  const [round, setRound] = useState(0);
  const [armedRound, setArmedRound] = useState<number>();
  const disarm = useCallback(() => setRound((last) => last + 1), []);

  useEffect(() => {
    const timer = document.hidden ? undefined : setTimeout(() => setArmedRound(round), ARMING_MS);
    document.addEventListener('visibilitychange', disarm);
    return () => {
      clearTimeout(timer);
      document.removeEventListener('visibilitychange', disarm);
    };
  }, [round, disarm]);

  return { isArmed: armedRound === round, disarm };
}
