import './chart.css';
import { RotateCw } from 'lucide-react';
import { type CSSProperties, type ReactNode, type RefCallback, useCallback, useMemo, useState } from 'react';
import type { ActionState } from '../../../wire/action.js';
import type { Statechart } from '../../../wire/inspection/actions.js';
import type { StateCounts } from '../../../wire/inspection/counts.js';
import { useUpdates } from '../../api/live.js';
import { type Box, keyOf, layOut, type PlacedEdge, type Transition } from './layout.js';

const NARROWEST_ACROSS = 680;
const LARGEST_SCALE = 1.1;
const COUNT = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });

/** How many updates have told of each transition. A new number remounts its pulse, which plays it again. */
type Pulses = Record<string, number>;

interface ChartProps {
  machine: Statechart;
  counts?: StateCounts;
  /** The chosen action's steps, up to the one on show. */
  path?: Transition[];
  filter?: ActionState;
  onFilter: (state?: ActionState) => void;
}

export function Chart({ machine, counts, path, filter, onFilter }: ChartProps): ReactNode {
  const [frame, frameWidth] = useWidth();
  const direction = frameWidth < NARROWEST_ACROSS ? 'TB' : 'LR';
  const { width, height, states, edges } = useMemo(() => layOut(machine, direction), [machine, direction]);
  const scale = Math.min(frameWidth / width, LARGEST_SCALE);
  const pulses = usePulses(!path);

  const taken = new Set(path?.map(keyOf));
  const visited = new Set(path?.flatMap(({ from, to }) => [from, to]));
  const current = path?.at(-1);
  const eventsOf = (transitions: Transition[]): ReactNode =>
    transitions.map((transition) => {
      const key = keyOf(transition);
      return (
        <span
          key={key}
          className="chart-event"
          data-transition={key}
          data-tone={transition.to}
          data-lit={taken.has(key)}
          aria-current={current && keyOf(current) === key ? 'step' : undefined}
        >
          {pulses[key] && <span key={pulses[key]} className="chart-flash" />}
          <b>
            {transition.from === transition.to && <RotateCw size={10} aria-hidden />}
            {transition.event}
          </b>
          {transition.guard && <i>[{transition.guard}]</i>}
        </span>
      );
    });

  return (
    <div ref={frame} className="chart" data-direction={direction} data-tracing={Boolean(path)}>
      <div style={{ width: width * scale, height: height * scale }}>
        <div className="chart-canvas" style={{ width, height, scale: String(scale) }}>
          <svg width={width} height={height} aria-hidden="true">
            {edges.map((edge) => (
              <Arrow key={edge.id} edge={edge} taken={taken} pulses={pulses} />
            ))}
          </svg>
          {states.map(({ name, description, final, box, inner }) => (
            <button
              key={name}
              type="button"
              className="chart-state"
              style={placed(box)}
              title={`List the ${name} actions`}
              data-state={name}
              data-tone={name}
              data-initial={name === machine.initial}
              data-final={final}
              data-lit={visited.has(name)}
              aria-current={current?.to === name ? 'step' : undefined}
              aria-pressed={filter === name}
              onClick={() => onFilter(filter === name ? undefined : name)}
            >
              <span className="chart-state-title">
                <span className="dot" />
                {name}
                {counts && <span className="chart-count">{COUNT.format(counts[name])}</span>}
              </span>
              <span className="chart-description">{description}</span>
              {eventsOf(inner)}
            </button>
          ))}
          {edges.map(({ id, label, transitions }) => (
            <div key={id} className="chart-label" style={placed(label)}>
              <span className="sr-only">From {id.replace(' ', ' to ')} on</span>
              {eventsOf(transitions)}
            </div>
          ))}
        </div>
      </div>
    </div>
  );
}

function Arrow({ edge, taken, pulses }: { edge: PlacedEdge; taken: Set<string>; pulses: Pulses }): ReactNode {
  const keys = edge.transitions.map(keyOf);
  const pulse = keys.reduce((sum, key) => sum + (pulses[key] ?? 0), 0);
  return (
    <g className="chart-arrow" data-tone={edge.to} data-lit={keys.some((key) => taken.has(key))}>
      <path className="chart-line" d={edge.line} />
      <path d={edge.arrowhead} />
      {pulse > 0 && <path key={pulse} className="chart-spark" d={edge.line} pathLength={1} />}
    </g>
  );
}

/** Pulses stop while one action is traced, because other traffic would be mistaken for its path. */
function usePulses(playing: boolean): Pulses {
  const [pulses, setPulses] = useState<Pulses>({});
  useUpdates(({ transitions }) =>
    setPulses((before) => {
      const next = transitions.map(keyOf).map((key) => [key, (before[key] ?? 0) + 1]);
      return playing ? { ...before, ...Object.fromEntries(next) } : {};
    }),
  );
  return pulses;
}

function placed({ x, y, width, height }: Box): CSSProperties {
  return { left: x - width / 2, top: y - height / 2, width, height };
}

/** The width of the element that is given the ref: 0 until it has been measured. */
function useWidth(): [RefCallback<HTMLElement>, number] {
  const [width, setWidth] = useState(0);
  const ref = useCallback((element: HTMLElement) => {
    const observer = new ResizeObserver(() => setWidth(element.clientWidth));
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  return [ref, width];
}
