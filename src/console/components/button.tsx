import { ChevronLeft, ChevronRight, type LucideIcon } from 'lucide-react';
import type { ComponentProps, ReactNode } from 'react';

interface ButtonProps extends ComponentProps<'button'> {
  variant?: 'default' | 'primary' | 'danger' | 'ghost';
  size?: 'normal' | 'small';
  /** With no children, give the button an `aria-label`. */
  icon?: LucideIcon;
}

export function Button(props: ButtonProps): ReactNode {
  const { variant = 'default', size = 'normal', icon: Icon, className = '', children, ...rest } = props;
  const classes = `button button-${variant} button-${size} ${children ? '' : 'button-icon'} ${className}`;
  return (
    <button type="button" className={classes} {...rest}>
      {Icon && <Icon size={15} aria-hidden />}
      {children}
    </button>
  );
}

interface PageTurnerProps {
  /** Where each page after the first begins, up to the one that is shown. */
  cursors: string[];
  next: string | undefined;
  labels: { back: string; forward: string };
  onTurn: (cursors: string[]) => void;
}

/** Buttons that turn pages, small enough for the header of a card. */
export function PageTurner({ cursors, next, labels, onTurn }: PageTurnerProps): ReactNode {
  return (
    <div className="row">
      <span className="muted small">Page {cursors.length + 1}</span>
      <Button
        size="small"
        icon={ChevronLeft}
        aria-label={labels.back}
        disabled={cursors.length === 0}
        onClick={() => onTurn(cursors.slice(0, -1))}
      />
      <Button
        size="small"
        icon={ChevronRight}
        aria-label={labels.forward}
        disabled={!next}
        onClick={() => next && onTurn([...cursors, next])}
      />
    </div>
  );
}

interface SegmentedProps<Choice> {
  label: string;
  choices: readonly Choice[];
  chosen: Choice;
  onChoose: (choice: Choice) => void;
}

/** A row of buttons, of which exactly one is pressed. */
export function Segmented<Choice extends string>(props: SegmentedProps<Choice>): ReactNode {
  const { label, choices, chosen, onChoose } = props;
  return (
    <fieldset className="segmented" aria-label={label}>
      {choices.map((choice) => (
        <button key={choice} type="button" aria-pressed={choice === chosen} onClick={() => onChoose(choice)}>
          {choice}
        </button>
      ))}
    </fieldset>
  );
}

export function Field({ label, ...input }: ComponentProps<'input'> & { label: string }): ReactNode {
  return (
    <label className="field">
      {label}
      <input {...input} />
    </label>
  );
}
