import type { Host } from './host.js';
import { claude } from './hosts/claude.js';
import { codex } from './hosts/codex.js';
import { cursor } from './hosts/cursor.js';
import { gemini } from './hosts/gemini.js';

/** By the value of `--format`. */
export const HOSTS = { claude, codex, gemini, cursor } satisfies Record<string, Host>;

export type Format = keyof typeof HOSTS;
