import { existsSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import { deriveKey, keyPathOf, loadMasterKey } from '../../src/store/keys.js';
import { masterKey, newPath, open } from './samples.js';

const CREATE = { create: true };

test('the first start makes one private key file, and later starts read it', () => {
  const path = newPath();
  const key = loadMasterKey(path, {}, CREATE);
  expect(loadMasterKey(path, {}, { create: false })).toEqual(key);
  expect(loadMasterKey(newPath(), {}, CREATE)).not.toEqual(key);
  expect(readdirSync(dirname(path))).toEqual(['state.db.key']);
  expect(statSync(keyPathOf(path)).mode & 0o777).toBe(0o600);
});

test('the environment wins, and makes no file', () => {
  const path = newPath();
  const env = { SALLYPORT_MASTER_KEY: '07'.repeat(32) };
  expect(loadMasterKey(path, env, CREATE)).toEqual(masterKey);
  expect(existsSync(keyPathOf(path))).toBe(false);
  loadMasterKey(path, {}, CREATE);
  expect(loadMasterKey(path, env, CREATE)).toEqual(masterKey);
});

test('a key file saved with a BOM, CRLF and capitals is the same key', () => {
  const path = newPath();
  writeFileSync(keyPathOf(path), `\uFEFF${'AB'.repeat(32)}\r\n`);
  expect(loadMasterKey(path, {}, CREATE)).toEqual(new Uint8Array(32).fill(0xab));
});

test.each(['ab'.repeat(31), 'ab'.repeat(33), 'zz'.repeat(32)])('the key %s is refused unquoted', (text) => {
  const path = newPath();
  const fromEnvironment = () => loadMasterKey(path, { SALLYPORT_MASTER_KEY: text }, CREATE);
  expect(fromEnvironment).toThrow('SALLYPORT_MASTER_KEY must hold exactly 64 hex digits');
  expect(fromEnvironment).not.toThrow(text);
  writeFileSync(keyPathOf(path), text);
  expect(() => loadMasterKey(path, {}, CREATE)).toThrow(`${keyPathOf(path)} must hold`);
});

test('a lost key is reported, and no new one hides the loss', async () => {
  const path = newPath();
  await (await open(path, { masterKey: loadMasterKey(path, {}, CREATE) })).close();
  rmSync(keyPathOf(path));
  expect(() => loadMasterKey(path, {}, CREATE)).toThrow(/is missing.*restore/);
  expect(existsSync(keyPathOf(path))).toBe(false);
});

test('without leave to create, a missing store is the error', () => {
  const path = newPath();
  expect(() => loadMasterKey(path, {}, { create: false })).toThrow('there is no store');
  expect(readdirSync(dirname(path))).toEqual([]);
});

test('a derived key depends on the master key and the purpose alone', () => {
  const key = deriveKey(masterKey, 'receipts');
  expect(deriveKey(masterKey, 'receipts')).toEqual(key);
  expect(deriveKey(masterKey, 'arguments')).not.toEqual(key);
  expect(deriveKey(new Uint8Array(32), 'receipts')).not.toEqual(key);
});
