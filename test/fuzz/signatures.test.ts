import fc from 'fast-check';
import { createLocalJWKSet } from 'jose';
import { expect } from 'vitest';
import { checkSignature } from '../../src/server/signatures.js';
import {
  checkGrant,
  claimsOf,
  jwsKeyFrom,
  openDcg1,
  openJws,
  signDcg1,
  signJws,
} from '../../src/wire/execution-grant.js';
import { requestMac } from '../../src/wire/signature.js';
import { fuzz } from './fuzz.js';
import { mutated } from './texts.js';

const NOW_MS = 1_700_000_000_000;
const PIECES = [...'.,=-_+/ \n0aAé', 't=', 'v1='];
const call = { tool: 'pay', argsHash: 'sha256:a' };
const claims = claimsOf(
  { ...call, actionId: 'a', bindingHash: 'sha256:b', expiresAtMs: NOW_MS + 1000 },
  NOW_MS,
);
const isValid = (opened) => checkGrant(opened, call, NOW_MS).problem === undefined;

const dcg1 = signDcg1(claims, 'secret');

fuzz('a dcg1 grant is valid only as it was signed', mutated(fc.constant(dcg1), PIECES), (grant) =>
  expect(isValid(openDcg1(grant, 'secret'))).toBe(grant === dcg1),
);

const key = await jwsKeyFrom(new Uint8Array(32));
const keys = createLocalJWKSet({ keys: [key.publicJwk] });
const jws = await signJws(claims, key);
/** Base64 has several spellings of one signature, so it is compared as bytes. */
const contentOf = (grant) =>
  grant.replace(/[^.]*$/, (signature) => Buffer.from(signature, 'base64url').toString('hex'));

fuzz(
  'a JWS grant is valid only as it was signed',
  mutated(fc.constant(jws), PIECES),
  async (grant) => {
    if (isValid(await openJws(grant, keys))) expect(contentOf(grant)).toBe(contentOf(jws));
    else expect(grant).not.toBe(jws);
  },
  { share: 0.3, isAsync: true },
);

fuzz(
  'signed claims are valid only for their call and until they expire',
  fc.oneof(fc.json(), mutated(fc.constant(JSON.stringify(claims)), [...'"{}:,09Z', 'null'])),
  (payload) => {
    if (!isValid({ payload: Buffer.from(payload) })) return;
    expect(JSON.parse(payload)).toMatchObject({ tool: call.tool, args_hash: call.argsHash });
    expect(Date.parse(JSON.parse(payload).expires_at)).toBeGreaterThan(NOW_MS);
  },
);

const seconds = String(NOW_MS / 1000);
const header = `t=${seconds},v1=${requestMac('token', seconds, '{}')}`;
const neverSeen = {
  engine: { call: async () => true },
  settings: { maxSkewMs: 300_000 },
  clock: () => NOW_MS,
};

fuzz(
  'a request signature passes only as it was made',
  mutated(fc.constant(header), PIECES),
  async (text) => {
    const refusal = await checkSignature(neverSeen, text, 'token', Buffer.from('{}')).catch((error) => error);
    if (text.replace(', ', ',') === header) expect(refusal).toBeUndefined();
    else expect(refusal).toMatchObject({ code: 'unauthorized' });
  },
  { isAsync: true },
);
