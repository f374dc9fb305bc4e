import type { ReactNode } from 'react';
import { type Json, JsonNumber } from '../../../wire/json.js';
import { Badge } from '../../components/badge.js';
import { Text } from '../../components/text.js';
import { Countdown } from './countdown.js';
import type { Approval } from './decisions.js';
import { firstOf } from './rows.js';

const PREVIEW_VALUES = 4;
const PREVIEW_LENGTH = 60;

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
              {[agent, ...previewOf(args)].filter(Boolean).join(' · ') || 'no arguments'}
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
  return firstOf(args, PREVIEW_VALUES).shown.map(([key, value]) => {
    const text = value instanceof JsonNumber ? value.literal : typeof value === 'string' ? value : key;
    return text.length > PREVIEW_LENGTH ? `${text.slice(0, PREVIEW_LENGTH).toWellFormed()}…` : text;
  });
}
