import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { isPublicAddress } from '../../src/egress/index.js';

const cases = JSON.parse(readFileSync(new URL('../cases/address-cases.json', import.meta.url), 'utf8'));

test.each(cases)('$address is public: $public', (each) => {
  expect(isPublicAddress(each.address)).toBe(each.public);
});

test.each([
  ...['::ffff:10.0.0.1', '::ffff:a00:1', '[::ffff:10.0.0.1]', '[::ffff:a00:1]', '0:0:0:0:0:FFFF:A00:1'],
  ...['::11.0.0.2', '::ffff:0:a00:1', '2001::1', '2002:b00:2::1', '64:ff9b:1::b00:2'],
  ...['2001:db8::1', '3fff::1', '100::1', '4000::1', '2600::7%eth0'],
  ...['', 'example.com', '011.0.0.2', '0xb.0.0.2', '184549378', '11.2', '11.0.0.2 '],
])('%j is not public', (address) => {
  expect(isPublicAddress(address)).toBe(false);
});

test('a public address stays public behind NAT64', () => {
  expect(isPublicAddress('64:ff9b::11.0.0.2')).toBe(true);
});
