import { messageOf } from '../../wire/errors.js';

export interface Finding {
  status: 'ok' | 'warn' | 'fail';
  detail: string;
  /** What to do about it. */
  hint?: string;
}

export type Check = { name: string } & Finding;

export const ok = (detail: string): Finding => ({ status: 'ok', detail });
export const warn = (detail: string, hint?: string): Finding => ({ status: 'warn', detail, hint });

/** A failure from an error of ours, whose message already says what to do. */
export function failure(error: unknown): Finding {
  return { status: 'fail', detail: messageOf(error) };
}

/** The problems, or else word that there are none. */
export function orFine(problems: Finding[], detail: string): Finding[] {
  return problems.length > 0 ? problems : [ok(detail)];
}
