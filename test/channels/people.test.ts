import { expect, test } from 'vitest';
import { parseConfig } from '../../src/policy/config/load.js';
import { accountIn, personWith } from '../../src/policy/people.js';
import { compilePolicy } from '../../src/policy/policy.js';
import { hashConfig } from '../../src/wire/hash.js';

const { people, approversHash } = compilePolicy(
  parseConfig(`
operators: [{name: zoe, token_env: ZOE}, {name: "42", token_env: OTHER}]
telegram: {chat_id: -5, security: {allowed_users: [7, 42]}}`).config,
);

test('a chat user is found by their account, and is not the operator of the same name', () => {
  expect(personWith(people, { channel: 'telegram', id: '42' }).name).toBe('telegram:42');
  expect(personWith(people, { channel: 'telegram', id: 'zoe' })).toBeUndefined();
  expect(personWith(people, { channel: 'other', id: '42' })).toBeUndefined();
});

test("only a channel's name before a colon makes a name an account", () => {
  expect(['telegram:42', 'team:42', '42'].map(accountIn)).toEqual([
    { channel: 'telegram', id: '42' },
    undefined,
    undefined,
  ]);
});

test('who may approve hashes as it does in the actions of a released store', () => {
  const released = { approvalWindowMs: 14_400_000, operators: ['42', 'zoe'], chat: -5, users: [42, 7] };
  expect(approversHash).toBe(hashConfig(released));
});
