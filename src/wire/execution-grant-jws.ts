/** An Ed25519 JWS, which a tool can check and cannot forge. */
import { createPrivateKey, createPublicKey, type KeyObject } from 'node:crypto';
import {
  type CompactVerifyGetKey,
  calculateJwkThumbprint,
  compactVerify,
  exportJWK,
  type JWK,
  SignJWT,
} from 'jose';
import { messageOf } from './errors.js';
import type { GrantClaims, OpenedGrant } from './execution-grant.js';

/** The name that JWT libraries know most widely. RFC 9864's `Ed25519` is newer than many of them. */
const ALGORITHM = 'EdDSA';
/** Node takes no bare seed. This makes one a PKCS #8 key (RFC 8410, section 7). */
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
