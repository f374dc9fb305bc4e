import { messageOf } from '../wire/errors.js';

export interface Finding {
  status: 'ok' | 'warn' | 'fail';
  detail: string;
  /** What to do about it. */
  hint?: string;
}

export const ok = (detail: string): Finding => ({ status: 'ok', detail });
export const warn = (detail: string, hint?: string): Finding => ({ status: 'warn', detail, hint });

/** Turns an error into a finding. It needs no hint, because our error messages already say what to do. */
export function failure(error: unknown): Finding {
  return { status: 'fail', detail: messageOf(error) };
}

/** Gives the problems, or one `ok` finding with `detail` when there are none. */
export function orFine(problems: Finding[], detail: string): Finding[] {
  return problems.length > 0 ? problems : [ok(detail)];
}
