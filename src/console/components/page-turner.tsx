import { ChevronLeft, ChevronRight } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button } from './button.js';

interface PageTurnerProps {
  /** Where each page after the first begins, up to the one that is shown. */
  cursors: string[];
  next: string | undefined;
  labels: { back: string; forward: string };
  onTurn: (cursors: string[]) => void;
}

/** Small enough for the header of a card. */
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
