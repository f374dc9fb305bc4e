import { useMutation } from '@tanstack/react-query';
import { X } from 'lucide-react';
import { type ReactNode, useEffect, useId, useRef } from 'react';
import { post, queryClient } from '../api/client.js';
import { Button } from './button.js';
import { DecisionForm } from './decision.js';
import { toast } from './toast.js';

interface DialogProps {
  title: string;
  onClose: () => void;
  /** Put the buttons in a `<div className="dialog-actions">`. The first field takes the focus. */
  children: ReactNode;
}

/** A modal that is open for as long as it is rendered. */
export function Dialog({ title, onClose, children }: DialogProps): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useEffect(() => {
    const opener = document.activeElement;
    dialog.current?.showModal();
    dialog.current?.querySelector<HTMLElement>('input, textarea, select')?.focus();
    return () => {
      if (opener instanceof HTMLElement) opener.focus();
    };
  }, []);
  return (
    <dialog ref={dialog} className="dialog" aria-labelledby={titleId} onClose={onClose}>
      <div className="dialog-header">
        <h2 id={titleId}>{title}</h2>
        <Button variant="ghost" size="small" icon={X} aria-label="Close" onClick={onClose} />
      </div>
      <div className="stack">{children}</div>
    </dialog>
  );
}

type Fields = Record<string, string | undefined>;

interface OrderDialogProps {
  title: string;
  /** The label of the button that confirms. */
  verb: string;
  /** The message to show after the gate has carried out the order. */
  done: string;
  isDangerous?: boolean;
  path: string;
  /** By default the body is the form's fields, less those left empty. */
  bodyOf?: (fields: Fields) => unknown;
  onClose: () => void;
  children: ReactNode;
}

/** Confirms an operator's order and posts it. A refusal leaves the form as it was typed. */
export function OrderDialog(props: OrderDialogProps): ReactNode {
  const { title, verb, done, isDangerous, path, bodyOf = (fields) => fields, onClose, children } = props;
  const order = useMutation({
    mutationFn: (form: FormData) => {
      const fields = Array.from(form, ([name, value]) => [name, String(value).trim() || undefined]);
      return post(path, bodyOf(Object.fromEntries(fields)));
    },
    onSuccess() {
      onClose();
      toast(done);
      void queryClient.invalidateQueries();
    },
  });
  return (
    <Dialog title={title} onClose={onClose}>
      <DecisionForm
        verb={verb}
        effect={isDangerous ? 'stop' : 'release'}
        isReady={!order.isPending}
        problem={order.error?.message}
        onDecide={order.mutate}
        onCancel={onClose}
      >
        {children}
      </DecisionForm>
    </Dialog>
  );
}
