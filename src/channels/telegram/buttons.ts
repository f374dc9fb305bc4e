import { createHash } from 'node:crypto';
import type { InlineKeyboardButton, InlineKeyboardMarkup } from 'telegraf/types';
import type { PendingApproval } from '../../wire/answer.js';
import { formatDuration } from '../../wire/duration.js';

const CHOICES = ['approve', 'skip', 'note', 'grant'] as const;
export type Choice = (typeof CHOICES)[number];

export interface Button {
  choice: Choice;
  revision: number;
  handle: string;
}

export const ONE_TAP_GRANT = { durationMs: 60 * 60_000, uses: 10 };

/** Stands for an action id, which can be twice the 64 bytes that a button carries. */
export function handleOf(actionId: string): string {
  return createHash('sha256').update(actionId).digest('base64url').slice(0, 32);
}

export function keyboardFor(approval: PendingApproval<string>, mayApprove: boolean): InlineKeyboardMarkup {
  const button = (text: string, choice: Choice): InlineKeyboardButton => ({
    text,
    callback_data: `${choice}:${approval.revision}:${handleOf(approval.action_id)}`,
  });
  const [skip, note] = [button('Skip', 'skip'), button('Skip with a note', 'note')];
  if (!mayApprove) return { inline_keyboard: [[skip], [note]] };
  const { uses, durationMs } = ONE_TAP_GRANT;
  const grant = button(`Approve and grant ${uses} more for ${formatDuration(durationMs)}`, 'grant');
  return {
    inline_keyboard: [[button('Approve', 'approve'), skip], [note], ...(approval.grantable ? [[grant]] : [])],
  };
}

export function readButton(data: string): Button | undefined {
  const [, word, revision, handle] = /^(\w+):(\d{1,9}):([\w-]+)$/.exec(data) ?? [];
  const choice = CHOICES.find((known) => known === word);
  return choice && handle ? { choice, revision: Number(revision), handle } : undefined;
}
