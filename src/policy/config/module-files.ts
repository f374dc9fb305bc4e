import { resolve } from 'node:path';
import { sha256 } from '../../wire/hash.js';
import type { GuardConfig } from './guards.js';
import { readText } from './read-text.js';
import type { Config } from './schema.js';

export interface ModuleConfig extends GuardConfig {
  module: string;
  timeout: string;
  /** Of the file when the config was loaded. Absent if it could not be read. */
  contentHash?: string;
}

export function isModuleConfig(guard: GuardConfig): guard is ModuleConfig {
  return 'module' in guard;
}

/** Makes each module's path absolute and its content a part of the config, so that hashes see an edit. */
export function pinModules({ tool_gate: gate }: Config, folder: string): void {
  for (const guard of gate.guards.filter(isModuleConfig)) {
    guard.module = resolve(folder, guard.module);
    try {
      guard.contentHash = sha256(readText(guard.module));
    } catch {
      // Starting the module says what is wrong. A command that runs no guard, such as a freeze, must go on.
    }
  }
}
