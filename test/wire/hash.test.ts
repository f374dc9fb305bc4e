import { expect, test } from 'vitest';
import { hashJson } from '../../src/wire/hash.js';
import { parseJson } from '../../src/wire/parse-json.js';
import { requestMac } from '../../src/wire/signature.js';
import { canonicalJson } from '../../src/wire/write-json.js';
import vectors from '../cases/hash-vectors.json' with { type: 'json' };

test.each(vectors)('$args_json hashes as it does in Go', ({ args_json, canonical, args_hash }) => {
  const value = parseJson(args_json);
  expect(canonicalJson(value)).toBe(canonical);
  expect(hashJson(value)).toBe(args_hash);
});

test('integers that share a double hash differently', () => {
  expect(hashJson(parseJson('9007199254740993'))).not.toBe(hashJson(parseJson('9007199254740992')));
});

test('keys sort by UTF-8 bytes, not by UTF-16 units', () => {
  expect(canonicalJson(parseJson('{"\u{10000}":1,"\ue000":2}'))).toBe('{"\ue000":2,"\u{10000}":1}');
});

test('a request is signed over its time, a dot and its body', () => {
  // printf '1700000000.{}' | openssl dgst -sha256 -hmac key
  expect(requestMac('key', '1700000000', '{}')).toBe(
    '9d713ed406bb7076d4123f0dc2c39d2df5c654ed4b0cd56b52c8b4c940bd63ae',
  );
});
