/** draftcat's format: an HMAC with a secret that the gate and the tool share. */
import { createHmac, timingSafeEqual } from 'node:crypto';
import type { GrantClaims, OpenedGrant } from './execution-grant.js';
import { escapeAsGo } from './write-json.js';

const DCG1 = /^dcg1\.([\w-]+)\.([\w-]{43})$/;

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
