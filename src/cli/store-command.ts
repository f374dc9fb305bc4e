/** What the commands that stop calls through the store have in common. */
import { existsSync } from 'node:fs';
import { Command } from 'commander';
import type { Engine } from '../machines/engine.js';
import { locateStore, withStoreEngine } from '../operator/store.js';
import { LIMITS } from '../wire/limits.js';
import { configOption, jsonOption } from './options.js';
import { warn } from './print.js';

export interface StoreOptions {
  config?: string;
  reason?: string;
  json?: boolean;
}

export const BY = 'cli';

export function storeCommand(name: string, description: string): Command {
  return new Command(name).description(description).addOption(configOption()).addOption(jsonOption());
}

/** Cut, where other input is refused: a wordy reason is no ground to leave the gate open. */
export function reasonOf({ reason = '' }: StoreOptions): string | undefined {
  return [...reason.trim()].slice(0, LIMITS.noteLength).join('') || undefined;
}

/** Gives nothing when there is no SQLite file yet. */
export async function readStore<Result>(
  { config }: StoreOptions,
  read: (engine: Engine) => Promise<Result>,
): Promise<Result | undefined> {
  const loaded = locateStore(config, warn);
  const { path, url_env } = loaded.config.state;
  return url_env !== undefined || existsSync(path) ? withStoreEngine(loaded, read) : undefined;
}
