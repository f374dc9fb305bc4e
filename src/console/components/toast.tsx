import { CircleAlert, CircleCheck } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import { Text } from './text.js';

const SHOWN_MS = { success: 3500, error: 8000 };
const MOST_SHOWN = 3;

interface Toast {
  id: number;
  message: string;
  kind: keyof typeof SHOWN_MS;
}

let show: ((toast: Toast) => void) | undefined;
let lastId = 0;

export function toast(message: string, kind: Toast['kind'] = 'success'): void {
  lastId += 1;
  show?.({ id: lastId, message, kind });
}

export function Toasts(): ReactNode {
  const [toasts, setToasts] = useState<Toast[]>([]);
  useEffect(() => {
    show = (added) => {
      setToasts((shown) => [...shown, added].slice(-MOST_SHOWN));
      setTimeout(() => setToasts((shown) => shown.filter((other) => other !== added)), SHOWN_MS[added.kind]);
    };
  }, []);
  return (
    <div className="toasts" aria-live="polite">
      {toasts.map(({ id, message, kind }) => (
        <div key={id} className="toast" data-tone={kind === 'error' ? 'denied' : 'consumed'}>
          {kind === 'error' ? <CircleAlert size={16} aria-hidden /> : <CircleCheck size={16} aria-hidden />}
          <Text>{message}</Text>
        </div>
      ))}
    </div>
  );
}
