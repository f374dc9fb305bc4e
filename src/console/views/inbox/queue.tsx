import type { ReactNode } from 'react';
import { type Json, JsonNumber } from '../../../wire/json.js';
import { Badge, Text } from '../../components/text.js';
import { Countdown } from '../../components/time.js';
import type { Approval } from './decisions.js';
import { firstOf } from './rows.js';

const PREVIEW_VALUES = 8;
const PREVIEW_LENGTH = 200;

interface QueueProps {
  approvals: Approval[];
  selectedId: string | undefined;
  onSelect: (index: number) => void;
}

export function Queue({ approvals, selectedId, onSelect }: QueueProps): ReactNode {
  return (
    <ol className="queue" aria-label="Waiting calls">
      {approvals.map(({ action_id, tool, agent, risk, args, expires_at }, index) => (
        <li key={action_id} ref={action_id === selectedId ? reveal : undefined}>
          <button type="button" aria-current={action_id === selectedId} onClick={() => onSelect(index)}>
            <span className="queue-line">
              <Text mono truncate className="queue-tool">
                {tool}
              </Text>
              {risk === 'high' && <Badge tone="denied">high</Badge>}
              <Countdown until={expires_at} />
            </span>
            <Text truncate className="muted small">
              {[agent, ...previewOf(args)].filter(Boolean).join(' · ') || action_id}
            </Text>
          </button>
        </li>
      ))}
    </ol>
  );
}

function reveal(item: HTMLElement | null): void {
  item?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
}

function previewOf(args: Json): string[] {
  if (!(args instanceof Map)) return [];
  return firstOf(args, PREVIEW_VALUES).shown.flatMap(([, value]) => {
    const text = value instanceof JsonNumber ? value.literal : value;
    return typeof text === 'string' && text.length <= PREVIEW_LENGTH && !text.includes('\n') ? text : [];
  });
}
