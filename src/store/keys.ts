import { hkdfSync, randomBytes, randomUUID } from 'node:crypto';
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type { SallyportError } from '../wire/errors.js';
import { asSetupError, badSetup, noStoreAt } from './failures.js';
import { syncPath } from './paths.js';
import { versionOfFile } from './sqlite/identify.js';

const KEY_BYTES = 32;
const KEY_VARIABLE = 'SALLYPORT_MASTER_KEY';

export function keyPathOf(statePath: string): string {
  return `${statePath}.key`;
}

export function hasMasterKey(statePath: string, env: Readonly<Record<string, string | undefined>>): boolean {
  return Boolean(env[KEY_VARIABLE]) || existsSync(keyPathOf(statePath));
}

/** Loads the key from the environment, or else from beside the store. Only a new store gets a new key. */
export function loadMasterKey(
  statePath: string,
  env: Readonly<Record<string, string | undefined>>,
  { create }: { create: boolean },
): Uint8Array {
  const fromEnvironment = env[KEY_VARIABLE];
  if (fromEnvironment) return parseKey(fromEnvironment, KEY_VARIABLE);

  const keyPath = keyPathOf(statePath);
  try {
    if (!existsSync(keyPath)) {
      if (versionOfFile(statePath) > 0) throw keyRefusal(statePath, `its key file ${keyPath} is missing`);
      if (!create) throw noStoreAt(statePath);
      createKeyFile(keyPath);
    }
    return parseKey(readFileSync(keyPath, 'utf8'), keyPath);
  } catch (error) {
    throw asSetupError(error, `the key file ${keyPath}`);
  }
}

/** Derives a separate key for each purpose, so that none reveals the master key or another. */
export function deriveKey(masterKey: Uint8Array, purpose: string): Uint8Array {
  return new Uint8Array(hkdfSync('sha256', masterKey, 'sallyport', purpose, KEY_BYTES));
}

/** What a store keeps in order to recognise its key. */
export function fingerprintOf(masterKey: Uint8Array): string {
  return Buffer.from(deriveKey(masterKey, 'fingerprint')).toString('hex');
}

export function keyRefusal(statePath: string, cause: string): SallyportError {
  return badSetup(
    `cannot open the store ${statePath}: ${cause}. Set ${KEY_VARIABLE} to the key that it was made with, ` +
      `or unset it and restore ${keyPathOf(statePath)} from a backup. If the key is gone for good, move ` +
      'the store aside to start an empty one; the old receipts can then no longer be verified',
  );
}

function parseKey(text: string, source: string): Uint8Array {
  const digits = text.trim();
  if (/^[0-9a-f]{64}$/i.test(digits)) return new Uint8Array(Buffer.from(digits, 'hex'));
  throw badSetup(`${source} must hold exactly 64 hex digits, such as \`openssl rand -hex 32\` prints`);
}

/** The file is linked into place, which is atomic and never overwrites, so racing first starts agree on one key. */
function createKeyFile(keyPath: string): void {
  const draftPath = `${keyPath}.${randomUUID()}`;
  mkdirSync(dirname(keyPath), { recursive: true, mode: 0o700 });
  try {
    writeFileSync(draftPath, `${randomBytes(KEY_BYTES).toString('hex')}\n`, { mode: 0o600, flush: true });
    linkSync(draftPath, keyPath);
  } catch (error) {
    if (!existsSync(keyPath)) throw error;
  } finally {
    rmSync(draftPath, { force: true });
  }
  // A store that outlived its key in a power cut could never be opened.
  syncPath(dirname(keyPath));
}
