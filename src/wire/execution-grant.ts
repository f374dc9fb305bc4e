/** What an execution grant says, in either format, and when a tool may act on it. */

import { createHmac, createPrivateKey, createPublicKey, type KeyObject, timingSafeEqual } from 'node:crypto';
import {
  type CompactVerifyGetKey,
  calculateJwkThumbprint,
  compactVerify,
  exportJWK,
  type JWK,
  SignJWT,
} from 'jose';
import type { Binding } from './action.js';
import { formatDuration } from './duration.js';
import { messageOf } from './errors.js';
import { formatTime, parseTimeMs } from './time.js';
import { quoted } from './visible.js';
import { escapeAsGo } from './write-json.js';

interface GrantClaims {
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
type OpenedGrant = { payload: Uint8Array } | { problem: string };

/** The call that a tool is about to run. */
interface IntendedCall {
  tool: string;
  argsHash: string;
  maxAgeMs?: number;
}

/** The grant is valid if there is no problem. `claims` is present only if the signature is valid. */
interface GrantCheck {
  claims?: GrantClaims;
  problem?: string;
}

const REQUIRED = ['action_id', 'tool', 'args_hash', 'binding_hash', 'consumed_at', 'expires_at'] as const;

/** The claims are in draftcat's order, because the bytes of a `dcg1` grant depend on it. */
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

const DCG1 = /^dcg1\.([\w-]+)\.([\w-]{43})$/;

/** Signs in draftcat's format: an HMAC with a secret that the gate and the tool share. */
export function signDcg1(claims: GrantClaims, secret: string): string {
  const payload = Buffer.from(escapeAsGo(JSON.stringify(claims))).toString('base64url');
  return `dcg1.${payload}.${macOf(payload, secret)}`;
}

export function openDcg1(grant: string, secret: string): OpenedGrant {
  const [, payload, mac] = DCG1.exec(grant) ?? [];
  if (!payload || !mac) return { problem: 'the grant does not have the form dcg1.<payload>.<mac>' };
  if (!timingSafeEqual(Buffer.from(mac), Buffer.from(macOf(payload, secret))))
    return { problem: 'the signature does not match the key' };
  return { payload: Buffer.from(payload, 'base64url') };
}

function macOf(payload: string, secret: string): string {
  return createHmac('sha256', secret).update(`dcg1.${payload}`).digest('base64url');
}

/** More JWT libraries know this name than RFC 9864's newer `Ed25519`. */
const ALGORITHM = 'EdDSA';
/** Node accepts no bare seed, so this prefix turns one into a PKCS #8 key (RFC 8410, section 7). */
const PKCS8_PREFIX = Buffer.from('302e020100300506032b657004220420', 'hex');

export interface JwsKey {
  privateKey: KeyObject;
  publicJwk: JWK;
}

export async function jwsKeyFrom(seed: Uint8Array): Promise<JwsKey> {
  const privateKey = createPrivateKey({
    key: Buffer.concat([PKCS8_PREFIX, seed]),
    format: 'der',
    type: 'pkcs8',
  });
  const jwk = await exportJWK(createPublicKey(privateKey));
  return {
    privateKey,
    publicJwk: { ...jwk, kid: await calculateJwkThumbprint(jwk), alg: ALGORITHM, use: 'sig' },
  };
}

/** Signs as an Ed25519 JWS, which a tool can check and cannot forge. */
export function signJws(claims: GrantClaims, { privateKey, publicJwk }: JwsKey): Promise<string> {
  return new SignJWT({ ...claims })
    .setProtectedHeader({ alg: ALGORITHM, typ: 'JWT', kid: publicJwk.kid })
    .setIssuedAt(new Date(claims.consumed_at))
    .setExpirationTime(new Date(claims.expires_at))
    .setJti(claims.action_id)
    .sign(privateKey);
}

export async function openJws(grant: string, keys: CompactVerifyGetKey): Promise<OpenedGrant> {
  try {
    const { payload } = await compactVerify(grant, keys, { algorithms: [ALGORITHM] });
    return { payload };
  } catch (error) {
    return { problem: `the grant is not a JWS signed by one of these keys: ${messageOf(error)}` };
  }
}
