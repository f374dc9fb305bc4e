import type { JWK } from 'jose';
import type { GrantClaims } from '../wire/execution-grant.js';
import { signDcg1 } from '../wire/execution-grant-dcg1.js';
import { type JwsKey, jwsKeyFrom, signJws } from '../wire/execution-grant-jws.js';
import type { Keyring } from './keyring.js';

export interface GrantSigner {
  /** Nothing, when no grant is configured. */
  sign(claims: GrantClaims): Promise<string | undefined>;
  publicKeys(): Promise<JWK[]>;
}

/** Asks the keyring each time, so that a reload changes the format and the secret at once. */
export function createGrantSigner(keyring: Keyring, seed: Uint8Array): GrantSigner {
  let derived: Promise<JwsKey> | undefined;
  const jwsKey = (): Promise<JwsKey> => {
    derived ??= jwsKeyFrom(seed);
    return derived;
  };
  return {
    async sign(claims) {
      const signing = keyring.grantSigning;
      if (!signing) return undefined;
      return signing.format === 'dcg1' ? signDcg1(claims, signing.secret) : signJws(claims, await jwsKey());
    },
    publicKeys: async () => (keyring.grantSigning?.format === 'jws' ? [(await jwsKey()).publicJwk] : []),
  };
}
