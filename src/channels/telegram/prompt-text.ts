import type { Answer, PendingApproval } from '../../wire/answer.js';
import { argumentLines } from '../../wire/argument-lines.js';
import { formatDuration } from '../../wire/duration.js';
import { parseJson } from '../../wire/parse-json.js';
import { visible } from '../../wire/visible.js';
import type { Mask } from './mask.js';
import { clip, escapeHtml, line, lineHtml, shownLength, VALUE_LENGTH } from './text.js';

interface PromptText {
  /** What is asked. It stays in the message when the action ends. */
  body: string;
  /** Everything, as plain text, when the body had to leave something out. */
  whole?: string;
}

/** Of Telegram's 4096 characters, what the heading and the ending leave. */
const BODY_LENGTH = 3300;
/** The reason is what the human decides by, so it gets the room that the other fields leave. */
const LONGEST_REASON = 1500;
const ROOM_FOR_ARGUMENTS = 800;
const SHORTEST_ARGUMENT = 120;
const ENDING_VALUE_LENGTH = 200;

export function promptText(approval: PendingApproval<string>, mask: Mask): PromptText {
  const show = (text: string): string => visible(mask(text));
  const fieldsOf = (fields: Record<string, string | undefined>): [string, string][] =>
    Object.entries(fields).flatMap(([label, value]) => (value ? [[label, show(value)]] : []));
  const above = fieldsOf({
    tool: approval.tool,
    agent: approval.agent || '-',
    risk: approval.risk === 'normal' ? undefined : approval.risk,
  });
  const below = fieldsOf({
    rule: approval.reason,
    today: approval.totals.join('; '),
    target: approval.precondition,
    folder: approval.cwd,
    server: approval.server,
    run: approval.run_id,
    action: approval.action_id,
  });
  const args = argumentLines(parseJson(approval.args), '(no arguments)').map(show);

  const fields = [...above, ...below];
  const spare = BODY_LENGTH - ROOM_FOR_ARGUMENTS - shownLength(fieldsHtml(fields, () => VALUE_LENGTH));
  const reasonLength = Math.min(VALUE_LENGTH + Math.max(spare, 0), LONGEST_REASON);
  const lengthOf = (label: string): number => (label === 'rule' ? reasonLength : VALUE_LENGTH);
  const [top, bottom] = [fieldsHtml(above, lengthOf), fieldsHtml(below, lengthOf)];
  const excerpt = fit(args, BODY_LENGTH - shownLength(top + bottom));
  const body = `${top}\n<pre>${escapeHtml(excerpt)}</pre>\n${bottom}`;
  if (excerpt === args.join('\n') && fields.every(([label, value]) => value.length <= lengthOf(label)))
    return { body };
  return { body, whole: [...fields.map((field) => field.join(': ')), '', ...args, ''].join('\n') };
}

function fieldsHtml(fields: [string, string][], lengthOf: (label: string) => number): string {
  return fields
    .map(([label, value]) => `${label}: <code>${escapeHtml(clip(value, lengthOf(label)))}</code>`)
    .join('\n');
}

/** Long arguments share what the short ones leave, so that a long body cannot push the recipient out of sight. */
function fit(args: string[], length: number): string {
  let left = length;
  const lengths = args.map((text) => text.length).sort((first, second) => first - second);
  for (const [index, shortest] of lengths.entries()) {
    const share = Math.floor(left / (lengths.length - index)) - 1;
    if (shortest > share)
      return clip(args.map((text) => clip(text, Math.max(share, SHORTEST_ARGUMENT))).join('\n'), length);
    left -= shortest + 1;
  }
  return args.join('\n');
}

const FILE_LINES = {
  none: [],
  sent: ['<b>Shortened here. Read the whole call in the file above before you approve.</b>'],
  refused: [
    '<b>Shortened here, and Telegram refused the file with the whole call.</b> Read it with <code>sallyport pending</code>, and approve it there.',
  ],
};
export type FileState = keyof typeof FILE_LINES;

export function openHtml(
  approval: PendingApproval<string>,
  body: string,
  file: FileState,
  nowMs: number,
): string {
  const { revision, expires_at: expiresAt } = approval;
  const again = revision > 1 ? ` again: totals have moved (revision ${revision})` : '';
  const expiry = `expires: ${expiresAt}, in ${formatDuration(Date.parse(expiresAt) - nowMs)}`;
  return [`🟡 <b>Awaiting approval${again}</b>`, body, expiry, ...FILE_LINES[file]].join('\n');
}

export function endedHtml(answer: Answer, body: string, operator: string | undefined, mask: Mask): string {
  const details = [
    answer.decided_by !== 'operator' && answer.state !== 'consumed' && line`reason: ${answer.reason}`,
    operator && line`by: ${operator}`,
    answer.note && line`note: ${answer.note}`,
  ].flatMap((text) => (text ? lineHtml(text, mask, ENDING_VALUE_LENGTH) : []));
  return [`<b>${endingOf(answer)}</b>`, ...details, body].join('\n');
}

function endingOf({ decision, state, decided_by: decidedBy, rule }: Answer): string {
  if (decision === 'allow') return '✅ Approved';
  if (state === 'expired') return '⌛ Expired';
  if (decidedBy === 'operator') return '⏭ Skipped';
  if (decidedBy === 'caller') return rule === 'revoked' ? '↩ Revoked' : '↩ Withdrawn';
  return '⛔ Denied';
}
