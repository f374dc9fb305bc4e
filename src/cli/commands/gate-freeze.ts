import { existsSync } from 'node:fs';
import { Command } from 'commander';
import { freezeStateOf } from '../../machines/freeze.js';
import { LIMITS } from '../../wire/limits.js';
import { visible } from '../../wire/visible.js';
import { configOption, jsonOption } from '../options.js';
import { print, printJson } from '../print.js';
import { locateStore, withStoreEngine } from '../store-engine.js';

interface Options {
  config?: string;
  reason?: string;
  json?: boolean;
}

const BY = 'cli';

export function gateFreezeCommand(): Command {
  return storeCommand('freeze', 'stop every tool call at once, through the store')
    .option('--reason <text>', 'why; agents see it in every denial')
    .action(freeze);
}

export function gateUnfreezeCommand(): Command {
  return storeCommand('unfreeze', 'lift the freeze').action(unfreeze);
}

export function gateStatusCommand(): Command {
  return storeCommand('status', 'say whether the gate is frozen').action(status);
}

function storeCommand(name: string, description: string): Command {
  return new Command(name).description(description).addOption(configOption()).addOption(jsonOption());
}

async function freeze(options: Options): Promise<void> {
  // Cut, where other input is refused: a wordy reason is no ground to leave the gate open.
  const reason = [...(options.reason?.trim() ?? '')].slice(0, LIMITS.noteLength).join('') || undefined;
  const { changed, freeze: frozen } = await withStoreEngine(locateStore(options.config), (engine) =>
    engine.call('freeze', { by: BY, reason }),
  );
  if (options.json) printJson({ changed, ...freezeStateOf(frozen) });
  else print(changed ? 'tool gate frozen' : 'already frozen');
}

async function unfreeze(options: Options): Promise<void> {
  const { changed } = await withStoreEngine(locateStore(options.config), (engine) =>
    engine.call('unfreeze', { by: BY }),
  );
  if (options.json) printJson({ changed, frozen: false });
  else print(changed ? 'tool gate unfrozen' : 'tool gate was not frozen');
}

async function status(options: Options): Promise<void> {
  const loaded = locateStore(options.config);
  const current = existsSync(loaded.config.state.path)
    ? await withStoreEngine(loaded, (engine) => engine.call('status'))
    : undefined;
  const state = freezeStateOf(current?.freeze);
  if (options.json) return printJson(state);
  if (!state.frozen) return print('Tool gate: not frozen');
  print(
    visible(`Tool gate: FROZEN by ${state.by} since ${state.at}${state.reason ? ` (${state.reason})` : ''}`),
  );
}
