import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { post } from '../api/client.js';
import { queryClient } from '../api/query-client.js';
import { DecisionForm } from './decision.js';
import { Dialog } from './dialog.js';
import { toast } from './toast.js';

type Fields = Record<string, string | undefined>;

interface OrderDialogProps {
  title: string;
  /** The label of the button that confirms. */
  verb: string;
  /** What to say once the gate has obeyed. */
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
