import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Command } from 'commander';
import { DEFAULT_FILES } from '../../policy/load-config.js';
import { setUp } from '../init/set-up.js';
import { STARTER } from '../init/starter.js';
import { print } from '../print.js';
import { commandLine } from '../shell-words.js';

export function initCommand(): Command {
  return new Command('init')
    .description('write a starter policy and new tokens, keeping whatever is there')
    .option('--dir <folder>', 'where to write them', '.')
    .action(({ dir }: { dir: string }) => init(dir));
}

function init(folder: string): void {
  for (const line of setUp(folder, STARTER)) print(line);

  const [written, fallback] = DEFAULT_FILES;
  if (existsSync(join(folder, fallback))) {
    print(`\nCommands read ${written} before ${fallback}. To use that one, pass --config ${fallback}.`);
  }

  print('\nNext:');
  if (resolve(folder) !== process.cwd()) print(`  ${commandLine(['cd', resolve(folder)])}`);
  print('  sallyport serve      start the gate; it prints a call to try');
  print('  sallyport pending    in another terminal, see the calls that wait for you');
  print(`\nThen list your own tools in ${written}. Give agents SALLYPORT_TOKEN, and nothing else from .env.`);
}
