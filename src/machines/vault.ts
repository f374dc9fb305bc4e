import { createCipheriv, createDecipheriv, createHmac, randomBytes } from 'node:crypto';
import { deriveKey } from '../store/keys.js';

const CIPHER = 'aes-256-gcm';
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** Encrypts what the store must keep and its readers must not see. */
export interface Vault {
  /** `label` says where the value belongs, so that it cannot be moved elsewhere in the store. */
  seal(label: string, value: unknown): string;
  /** Throws if the text was changed or moved. */
  open<Value>(label: string, sealed: string): Value;
  /** A keyed hash, by which text can be looked up and not guessed. */
  fingerprint(text: string): string;
}

export function createVault(masterKey: Uint8Array): Vault {
  const key = deriveKey(masterKey, 'vault');
  // A key for each label keeps the count of random nonces under any one key far from GCM's limit.
  const keyFor = (label: string): Buffer => createHmac('sha256', key).update(label).digest();
  const fingerprintKey = deriveKey(masterKey, 'fingerprints');
  return {
    fingerprint: (text) => createHmac('sha256', fingerprintKey).update(text).digest('base64url').slice(0, 22),
    seal(label, value) {
      const nonce = randomBytes(NONCE_BYTES);
      const cipher = createCipheriv(CIPHER, keyFor(label), nonce);
      const text = [cipher.update(JSON.stringify(value)), cipher.final()];
      return Buffer.concat([nonce, ...text, cipher.getAuthTag()]).toString('base64');
    },
    open(label, sealed) {
      const bytes = Buffer.from(sealed, 'base64');
      const decipher = createDecipheriv(CIPHER, keyFor(label), bytes.subarray(0, NONCE_BYTES));
      decipher.setAuthTag(bytes.subarray(-TAG_BYTES));
      const text = [decipher.update(bytes.subarray(NONCE_BYTES, -TAG_BYTES)), decipher.final()];
      return JSON.parse(Buffer.concat(text).toString());
    },
  };
}
