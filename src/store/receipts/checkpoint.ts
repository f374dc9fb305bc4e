import { createPrivateKey, createPublicKey, type KeyObject, sign, verify } from 'node:crypto';
import { formatTime } from '../../wire/time.js';
import { deriveKey } from '../keys.js';
import type { ChainHead } from './chain.js';

/** The head of every chain at one time, signed so that anyone can check it and only the gate can make it. */
export interface Checkpoint {
  version: 1;
  created_at: string;
  heads: ChainHead[];
  /** Ed25519, in hex. It says which key to pin, and proves nothing by itself. */
  public_key: string;
  signature: string;
}

/** The DER that wraps a raw Ed25519 key (RFC 8410). */
const PKCS8_PREFIX = Buffer.from('302e020100300506032b657004220420', 'hex');
const SPKI_PREFIX = Buffer.from('302a300506032b6570032100', 'hex');

export function signCheckpoint(masterKey: Uint8Array, heads: ChainHead[], nowMs: number): Checkpoint {
  const claim = { created_at: formatTime(nowMs), heads: heads.toSorted((a, b) => a.chain - b.chain) };
  const signature = signClaim(masterKey, claimOf(claim));
  return { version: 1, ...claim, public_key: publicKeyOf(masterKey), signature };
}

/** A claim starts with the name of its kind, so that none can pass for another. */
export function signClaim(masterKey: Uint8Array, claim: unknown[]): string {
  return sign(null, Buffer.from(JSON.stringify(claim)), privateKeyOf(masterKey)).toString('hex');
}

export function publicKeyOf(masterKey: Uint8Array): string {
  const der = createPublicKey(privateKeyOf(masterKey)).export({ format: 'der', type: 'spki' });
  return der.subarray(SPKI_PREFIX.length).toString('hex');
}

export function isSignedBy(checkpoint: Checkpoint, publicKey: string): boolean {
  return (
    checkpoint.public_key === publicKey && isClaimSigned(claimOf(checkpoint), checkpoint.signature, publicKey)
  );
}

export function isClaimSigned(claim: unknown[], signature: string, publicKey: string): boolean {
  const der = Buffer.concat([SPKI_PREFIX, Buffer.from(publicKey, 'hex')]);
  const key = createPublicKey({ key: der, format: 'der', type: 'spki' });
  return verify(null, Buffer.from(JSON.stringify(claim)), key, Buffer.from(signature, 'hex'));
}

function privateKeyOf(masterKey: Uint8Array): KeyObject {
  const der = Buffer.concat([PKCS8_PREFIX, deriveKey(masterKey, 'checkpoints')]);
  return createPrivateKey({ key: der, format: 'der', type: 'pkcs8' });
}

/** The claim is made from the values, so that a checkpoint survives being reformatted. */
function claimOf({ created_at, heads }: Pick<Checkpoint, 'created_at' | 'heads'>): unknown[] {
  const links = heads.map(({ chain, sequence, hash }) => [chain, sequence, hash]);
  return ['sallyport.checkpoint/1', created_at, links];
}
