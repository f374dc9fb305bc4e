import { createHmac, timingSafeEqual } from 'node:crypto';
import { type Static, Type } from '@sinclair/typebox';
import { accountIn } from '../policy/people.js';
import { parseTimeMs } from '../wire/time.js';
import type { Entry, Ledger } from './ledger.js';

export const PIPELINE = 'tool-gate';
export const SECRET_VARIABLE = 'DRAFTCAT_APPROVAL_SECRET';

const GRANTING = new Set(['approve', 'policy_approve', 'consume']);
const DRAFTCAT_DECISIONS = new Set([...GRANTING, 'deny', 'interrupted']);

const optionalText = Type.Optional(Type.String());
const whole = Type.Integer({ minimum: Number.MIN_SAFE_INTEGER, maximum: Number.MAX_SAFE_INTEGER });

export const DraftcatRowSchema = Type.Object(
  {
    version: Type.Integer({ minimum: 1, maximum: 2 }),
    receipt_id: Type.String(),
    run_id: optionalText,
    action_id: optionalText,
    pipeline: Type.String(),
    step: Type.String(),
    decided_at: Type.String(),
    decision: Type.String(),
    operator_id: whole,
    payload_hash: Type.String(),
    policy: optionalText,
    policy_hash: optionalText,
    binding_hash: optionalText,
    expires_at: optionalText,
    lifecycle: optionalText,
    quorum_n: whole,
    quorum_got: whole,
    nonce: optionalText,
    signature: optionalText,
    verification: optionalText,
  },
  { additionalProperties: false },
);
type DraftcatRow = Static<typeof DraftcatRowSchema>;

const SIGNED_IN_V1 = [
  'pipeline',
  'step',
  'decided_at',
  'decision',
  'operator_id',
  'payload_hash',
  'quorum_n',
  'quorum_got',
  'nonce',
] as const;
const SIGNED_IN_V2 = [
  'version',
  'receipt_id',
  'run_id',
  'action_id',
  'pipeline',
  'step',
  'decided_at',
  'decision',
  'operator_id',
  'payload_hash',
  'policy',
  'policy_hash',
  'binding_hash',
  'expires_at',
  'quorum_n',
  'quorum_got',
  'nonce',
] as const;

/** A receipt that fails its chain check always gets a row, because its decision may be what was edited. */
export function hasDraftcatRow({ body, isSound }: Entry): boolean {
  return !isSound || (body.action_id !== undefined && DRAFTCAT_DECISIONS.has(body.decision));
}

/** Only a receipt that passes its chain check is signed, because a signature would make an edit look genuine. */
export function draftcatRowOf({ receipt, body, isSound }: Entry, secret: string | undefined): DraftcatRow {
  const isGranting = GRANTING.has(body.decision);
  const row: DraftcatRow = {
    version: 2,
    receipt_id: body.receipt_id,
    run_id: body.run_id || undefined,
    action_id: body.action_id,
    pipeline: PIPELINE,
    step: body.tool ?? '',
    decided_at: body.decided_at,
    decision: body.decision,
    operator_id: isGranting ? operatorIdOf(body.operator) : 0,
    payload_hash: body.args_hash ?? '',
    policy: body.reason || undefined,
    policy_hash: body.policy_hash || undefined,
    binding_hash: body.binding_hash || undefined,
    expires_at: body.expires_at,
    lifecycle: body.state === 'consumed' ? 'consumed' : 'decided',
    quorum_n: 1,
    quorum_got: isGranting ? 1 : 0,
  };
  if (!isSound) return { ...row, verification: 'tampered' };
  if (!secret) return { ...row, verification: 'unsigned' };
  // The nonce comes from the receipt's hash, so that every export gives a receipt the same row.
  row.nonce = receipt.hash.slice(0, 32);
  return { ...row, signature: signatureOf(row, secret), verification: 'ok' };
}

export function verificationOf(row: DraftcatRow, secret: string): 'ok' | 'tampered' | 'unsigned' {
  if (!row.signature) return 'unsigned';
  const given = Buffer.from(row.signature);
  const due = Buffer.from(signatureOf(row, secret));
  return given.length === due.length && timingSafeEqual(given, due) ? 'ok' : 'tampered';
}

/** Draftcat knows operators only by their numeric id in a chat, and writes 0 for nobody. */
function operatorIdOf(operator = ''): number {
  return Number(/^\d+$/.exec(accountIn(operator)?.id ?? '')?.[0] ?? 0);
}

function signatureOf(row: DraftcatRow, secret: string): string {
  const values = { ...row, decided_at: unixSeconds(row.decided_at), expires_at: unixSeconds(row.expires_at) };
  const parts = (row.version === 1 ? SIGNED_IN_V1 : SIGNED_IN_V2).map((field) => String(values[field] ?? ''));
  const text = parts.map((part) => `${Buffer.byteLength(part)}:${part}|`).join('');
  return createHmac('sha256', secret).update(text).digest('hex');
}

/** A time that cannot be read gives NaN, which no signature covers. */
function unixSeconds(time: string | undefined): number {
  return time ? Math.floor((parseTimeMs(time) ?? Number.NaN) / 1000) : 0;
}

/** Gives a receipt as `list` and `show` print it: its own fields, beside those that draftcat's readers expect. */
export function viewOf(entry: Entry, { loaded }: Ledger): object {
  const { receipt, body, isSound } = entry;
  const verification = isSound ? 'ok' : 'tampered';
  const note = body.note && {
    operator_id: operatorIdOf(body.operator),
    reason: body.note,
    noted_at: body.decided_at,
    verification,
  };
  const row = draftcatRowOf(entry, hasDraftcatRow(entry) ? loaded.env[SECRET_VARIABLE] : undefined);
  return { ...row, ...body, note, chain: receipt.chain, sequence: receipt.sequence, verification };
}
