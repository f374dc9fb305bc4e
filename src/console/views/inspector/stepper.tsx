import './stepper.css';
import { ChevronLeft, ChevronRight } from 'lucide-react';
import type { ReactNode } from 'react';
import type { HistoryStep } from '../../../wire/inspection/actions.js';
import { Button } from '../../components/button.js';
import { formatSpan } from '../../components/time.js';
import { useShortcuts } from '../../components/use-shortcuts.js';

interface StepperProps {
  steps: HistoryStep[];
  position: number;
  onMove: (position: number) => void;
}

export function Stepper({ steps, position, onMove }: StepperProps): ReactNode {
  useShortcuts({ ArrowLeft: () => onMove(position - 1), ArrowRight: () => onMove(position + 1) });

  const startMs = Date.parse(steps[0]?.at ?? '');
  return (
    <div className="stepper">
      <ol aria-label="Steps">
        {steps.map(({ event, at, to }, index) => (
          <li key={index} data-tone={to} data-reached={index <= position}>
            <button type="button" aria-current={index === position && 'step'} onClick={() => onMove(index)}>
              <span className="dot" />
              <span className="mono">{event}</span>
              {index > 0 && <span className="muted small">+{formatSpan(Date.parse(at) - startMs)}</span>}
            </button>
          </li>
        ))}
      </ol>
      <div className="row">
        <span className="muted small" aria-live="polite">
          Step {position + 1} of {steps.length}
        </span>
        <Button
          size="small"
          icon={ChevronLeft}
          aria-label="Previous step"
          title="Previous step (←)"
          disabled={position === 0}
          onClick={() => onMove(position - 1)}
        />
        <Button
          size="small"
          icon={ChevronRight}
          aria-label="Next step"
          title="Next step (→)"
          disabled={position === steps.length - 1}
          onClick={() => onMove(position + 1)}
        />
      </div>
    </div>
  );
}
