import { Argument, type Command } from 'commander';
import { containmentStateOf } from '../../machines/controls/containment.js';
import { locateStore, withStoreEngine } from '../../operator/store.js';
import type { Containable } from '../../wire/choices.js';
import { CONTAINABLES } from '../../wire/choices.js';
import type { ContainmentState } from '../../wire/operating.js';
import { visible } from '../../wire/visible.js';
import { print, printJson, warn } from '../print.js';
import { BY, readStore, reasonOf, type StoreOptions, storeCommand } from '../store-command.js';

export function gateContainCommand(): Command {
  return targetCommand('contain', 'stop every call of one run, agent, MCP server or caller')
    .option('--reason <text>', 'why; agents never see it')
    .action(contain);
}

export function gateReleaseCommand(): Command {
  return targetCommand('release', 'lift one containment')
    .option('--by <holder>', 'whose, as `gate contained` lists it, where there are several (default: cli)')
    .option('--caller <name>', 'the caller that it holds for, where a guard contained several')
    .action(release);
}

export function gateContainedCommand(): Command {
  return storeCommand('contained', 'list what is contained').action(contained);
}

function targetCommand(name: string, description: string): Command {
  return storeCommand(name, description)
    .addArgument(new Argument('<kind>', 'what the id names').choices(CONTAINABLES))
    .argument('<id>', 'a run id or a name, in its exact letter case');
}

async function contain(kind: Containable, id: string, options: StoreOptions): Promise<void> {
  const { changed, containment } = await withStoreEngine(locateStore(options.config, warn), (engine) =>
    engine.call('contain', { kind, id, by: BY, reason: reasonOf(options) }),
  );
  if (options.json) printJson({ changed, ...containmentStateOf(containment) });
  else print(visible(`${kind} ${containment.id} ${changed ? 'contained' : 'was already contained'}`));
}

async function release(
  kind: Containable,
  id: string,
  options: StoreOptions & { by?: string; caller?: string },
): Promise<void> {
  const { changed, remaining } = await withStoreEngine(locateStore(options.config, warn), (engine) =>
    engine.call('release', { kind, id, by: BY, heldBy: options.by, caller: options.caller }),
  );
  const states = remaining.map(containmentStateOf);
  if (options.json) return printJson({ changed, remaining: states });
  if (states.length === 0)
    return print(visible(`${kind} ${id} ${changed ? 'released' : 'was not contained'}`));
  print(`${changed ? 'released one containment' : 'no containment fits'}; still contained:`);
  for (const state of states) print(describe(state));
}

async function contained(options: StoreOptions): Promise<void> {
  const all = await readStore(options, (engine) => engine.call('contained'));
  const states = (all ?? []).map(containmentStateOf);
  if (options.json) printJson(states);
  else print(states.map(describe).join('\n') || 'Nothing is contained.');
}

function describe({ kind, id, caller, by, at, reason }: ContainmentState): string {
  const whose = caller ? ` of caller ${caller}` : '';
  return visible(`${kind} ${id}${whose}  by ${by} since ${at}${reason ? ` (${reason})` : ''}`);
}
