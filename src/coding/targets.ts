import type { Format } from '../adapters/hooks/hosts.js';

/** Every host runs the tool when a hook times out, so the hook gives up first. */
export const HOOK_TIMEOUT_SECONDS = 570;
const HOST_TIMEOUT_SECONDS = 600;

export interface Target {
  format: Format;
  /** The settings file, relative to the project's folder or the home folder. */
  file: string;
  allowsComments?: boolean;
  /** Top-level keys that the file must have. */
  required?: Record<string, unknown>;
  /** A setting, and the value with which it makes the host skip every hook. */
  offSwitch?: { path: string[]; value: boolean };
  /** Gives our item in an event's list. It has no matcher, so it applies to every tool. */
  entry(command: string): object;
  nextStep?: string;
}

export const TARGETS = {
  'claude-code': {
    format: 'claude',
    file: '.claude/settings.json',
    offSwitch: { path: ['disableAllHooks'], value: true },
    entry: (command) => ({
      hooks: [{ type: 'command', command, timeout: HOST_TIMEOUT_SECONDS, onFailure: 'block' }],
    }),
  },
  codex: {
    format: 'codex',
    file: '.codex/hooks.json',
    entry: (command) => ({ hooks: [{ type: 'command', command, timeout: HOST_TIMEOUT_SECONDS }] }),
    nextStep: 'Codex skips new or changed hooks until you trust them in /hooks.',
  },
  'gemini-cli': {
    format: 'gemini',
    file: '.gemini/settings.json',
    allowsComments: true,
    offSwitch: { path: ['hooksConfig', 'enabled'], value: false },
    entry: (command) => ({ hooks: [{ type: 'command', command, timeout: 1000 * HOST_TIMEOUT_SECONDS }] }),
  },
  cursor: {
    format: 'cursor',
    file: '.cursor/hooks.json',
    required: { version: 1 },
    entry: (command) => ({ command, timeout: HOST_TIMEOUT_SECONDS, failClosed: true }),
  },
} satisfies Record<string, Target>;
