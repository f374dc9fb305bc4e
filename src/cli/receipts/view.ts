import { draftcatRowOf, hasDraftcatRow, SECRET_VARIABLE, telegramIdOf } from './draftcat-row.js';
import type { Entry, Ledger } from './entries.js';

/** What `list` and `show` print: all that the receipt says, beside the fields that draftcat's readers expect. */
export function viewOf(entry: Entry, { loaded }: Ledger): object {
  const { receipt, body, isSound } = entry;
  const verification = isSound ? 'ok' : 'tampered';
  const note = body.note && {
    operator_id: telegramIdOf(body.operator),
    reason: body.note,
    noted_at: body.decided_at,
    verification,
  };
  const row = draftcatRowOf(entry, hasDraftcatRow(entry) ? loaded.env[SECRET_VARIABLE] : undefined);
  return { ...row, ...body, note, chain: receipt.chain, sequence: receipt.sequence, verification };
}
