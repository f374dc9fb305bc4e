import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Command, Option } from 'commander';
import { CODING } from '../../coding/preset.js';
import { DEFAULT_FILES } from '../../policy/config/load.js';
import { BILLING, MCP, STARTER } from '../../setup/presets.js';
import { setUp } from '../../setup/set-up.js';
import { placesOf, refuseGateInWorkspace, userConfigFolder } from '../../setup/workspace.js';
import { commandLine } from '../../wire/words.js';
import { print } from '../print.js';

const [CONFIG_FILE, FALLBACK_FILE] = DEFAULT_FILES;

interface InitOptions {
  preset?: 'coding' | 'billing' | 'mcp';
  dir?: string;
  workspace?: string;
}

export function initCommand(): Command {
  return new Command('init')
    .description('write a starter policy and new tokens, keeping whatever is there')
    .addOption(new Option('--preset <name>', 'the kind of agent').choices(['coding', 'billing', 'mcp']))
    .option('--dir <folder>', 'where to write them (default: this folder; for coding, ~/.config/sallyport)')
    .option('--workspace <folder>', 'for coding and mcp, where the agent works (default: this folder)')
    .action((options: InitOptions, command: Command) => {
      const { preset, dir = '.', workspace } = options;
      if (preset === 'coding' || preset === 'mcp') initForWorkspace(options);
      else if (workspace !== undefined) command.error('error: --workspace needs --preset coding or mcp');
      else initPlain(dir, preset ? BILLING : STARTER);
    });
}

function initPlain(folder: string, policy: string): void {
  write(folder, policy);
  print('\nNext:');
  if (resolve(folder) !== process.cwd()) print(`  ${commandLine(['cd', resolve(folder)])}`);
  print('  sallyport serve      start the gate; it prints a call to try');
  print('  sallyport pending    in another terminal, see the calls that wait for you');
  print(
    `\nThen list your own tools in ${CONFIG_FILE}. Give agents SALLYPORT_TOKEN, and nothing else from .env.`,
  );
}

function initForWorkspace({ preset, dir, workspace = '.' }: InitOptions): void {
  const isCoding = preset === 'coding';
  const { policy, connect } = isCoding ? CODING : MCP;
  const folder = dir ?? (isCoding ? userConfigFolder() : '.');
  const places = placesOf(workspace, folder);
  if (isCoding) refuseGateInWorkspace(places);

  const configWords = ['--config', resolve(folder, CONFIG_FILE)];
  const hadPolicy = existsSync(join(folder, CONFIG_FILE));
  write(folder, policy(places));
  if (hadPolicy)
    print('\nThe policy was there already. Add this workspace to its `under` list, or give another --dir.');
  print('\nNext, start the gate, connect the agent, and see the calls that wait for you:');
  print(`  ${commandLine(['sallyport', 'serve', ...configWords])}`);
  print(`  ${commandLine(connect(resolve(workspace), configWords))}`);
  print(`  ${commandLine(['sallyport', 'pending', ...configWords])}`);
  print('\nGive agents SALLYPORT_TOKEN, and nothing else from .env.');
}

function write(folder: string, policy: string): void {
  for (const line of setUp(folder, policy)) print(line);
  if (existsSync(join(folder, FALLBACK_FILE)))
    print(
      `\nCommands read ${CONFIG_FILE} before ${FALLBACK_FILE}. To use that one, pass --config ${FALLBACK_FILE}.`,
    );
}
