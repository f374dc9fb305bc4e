/** What an execution grant says, in either format, and when a tool may act on it. */
import type { Binding } from './action.js';
import { formatDuration } from './duration.js';
import { formatTime, parseTimeMs } from './time.js';
import { quoted } from './visible.js';

export interface GrantClaims {
  action_id: string;
  tool: string;
  agent?: string;
  run_id?: string;
  args_hash: string;
  binding_hash: string;
  consumed_at: string;
  expires_at: string;
}

/** The payload of a grant whose signature holds, or why it does not. */
export type OpenedGrant = { payload: Uint8Array } | { problem: string };

/** The call that a tool is about to run. */
interface IntendedCall {
  tool: string;
  argsHash: string;
  maxAgeMs?: number;
}

/** Valid when there is no problem. Claims are given only when the signature holds. */
interface GrantCheck {
  claims?: GrantClaims;
  problem?: string;
}

const REQUIRED = ['action_id', 'tool', 'args_hash', 'binding_hash', 'consumed_at', 'expires_at'] as const;

/** In draftcat's order, which the bytes of a `dcg1` grant depend on. */
export function claimsOf(binding: Binding, consumedAtMs: number): GrantClaims {
  return {
    action_id: binding.actionId,
    tool: binding.tool,
    agent: binding.agent || undefined,
    run_id: binding.runId || undefined,
    args_hash: binding.argsHash,
    binding_hash: binding.bindingHash,
    consumed_at: formatTime(consumedAtMs),
    expires_at: formatTime(binding.expiresAtMs),
  };
}

export function checkGrant(opened: OpenedGrant, call: IntendedCall, nowMs: number): GrantCheck {
  if ('problem' in opened) return opened;
  const claims = parseClaims(opened.payload);
  if (!claims) return { problem: 'what is signed is not an execution grant' };
  return { claims, problem: refuseGrant(claims, call, nowMs) };
}

function refuseGrant(claims: GrantClaims, call: IntendedCall, nowMs: number): string | undefined {
  const consumedAtMs = parseTimeMs(claims.consumed_at);
  const expiresAtMs = parseTimeMs(claims.expires_at);
  if (claims.tool !== call.tool) return `the grant is for tool ${quoted(claims.tool)}`;
  if (claims.args_hash !== call.argsHash) return 'the grant is for other arguments';
  if (consumedAtMs === undefined || expiresAtMs === undefined) return "the grant's times are not RFC 3339";
  if (nowMs >= expiresAtMs) return `the grant expired at ${claims.expires_at}`;
  if (call.maxAgeMs && nowMs - consumedAtMs > call.maxAgeMs)
    return `the grant is older than ${formatDuration(call.maxAgeMs)}: consumed at ${claims.consumed_at}`;
  return undefined;
}

function parseClaims(payload: Uint8Array): GrantClaims | undefined {
  try {
    const claims = JSON.parse(Buffer.from(payload).toString());
    return REQUIRED.every((key) => typeof claims[key] === 'string') ? claims : undefined;
  } catch {
    return undefined;
  }
}
