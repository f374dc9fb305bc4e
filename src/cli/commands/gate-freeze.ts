import type { Command } from 'commander';
import { freezeStateOf } from '../../machines/controls/freeze.js';
import { locateStore, withStoreEngine } from '../../operator/store.js';
import { visible } from '../../wire/visible.js';
import { print, printJson, warn } from '../print.js';
import { BY, readStore, reasonOf, type StoreOptions, storeCommand } from '../store-command.js';

export function gateFreezeCommand(): Command {
  return storeCommand('freeze', 'stop every tool call at once, through the store')
    .option('--reason <text>', 'why; agents see it in every denial')
    .action(freeze);
}

export function gateUnfreezeCommand(): Command {
  return storeCommand('unfreeze', 'lift the freeze').action(unfreeze);
}

export function gateStatusCommand(): Command {
  return storeCommand('status', 'say whether the gate is frozen, and how much is contained').action(status);
}

async function freeze(options: StoreOptions): Promise<void> {
  const { changed, freeze: frozen } = await withStoreEngine(locateStore(options.config, warn), (engine) =>
    engine.call('freeze', { by: BY, reason: reasonOf(options) }),
  );
  if (options.json) printJson({ changed, ...freezeStateOf(frozen) });
  else print(changed ? 'tool gate frozen' : 'already frozen');
}

async function unfreeze(options: StoreOptions): Promise<void> {
  const { changed } = await withStoreEngine(locateStore(options.config, warn), (engine) =>
    engine.call('unfreeze', { by: BY }),
  );
  if (options.json) printJson({ changed, frozen: false });
  else print(changed ? 'tool gate unfrozen' : 'tool gate was not frozen');
}

async function status(options: StoreOptions): Promise<void> {
  const current = await readStore(options, (engine) => engine.call('status'));
  const state = freezeStateOf(current?.freeze);
  const contained = current?.containedCount ?? 0;
  if (options.json) return printJson({ ...state, contained });
  const frozen = `FROZEN by ${state.by} since ${state.at}${state.reason ? ` (${state.reason})` : ''}`;
  print(visible(`Tool gate: ${state.frozen ? frozen : 'not frozen'}`));
  if (contained > 0) print(`Contained: ${contained} (sallyport gate contained)`);
}
