import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Argument, Command, Option } from 'commander';
import { type Connection, findConnection, replaceFile } from '../../coding/install.js';
import { checkSettings, refuseSwitchedOff, withHooks, withoutHooks } from '../../coding/settings.js';
import { HOOK_TIMEOUT_SECONDS, TARGETS, type Target } from '../../coding/targets.js';
import { readText } from '../../policy/config/read-text.js';
import { SallyportError } from '../../wire/errors.js';
import { visible, visibleLines } from '../../wire/visible.js';
import { commandLine } from '../../wire/words.js';
import { configOption } from '../options.js';
import { print } from '../print.js';

interface InstallOptions {
  dir?: string;
  user?: boolean;
  dryRun?: boolean;
  remove?: boolean;
  config?: string;
}

const HOOK = fileURLToPath(new URL('../hook.cjs', import.meta.url));
const BYTE_ORDER_MARK = '\uFEFF';
const OWNER_ONLY = 0o600;

export function gateInstallCommand(): Command {
  return new Command('install')
    .description("put the gate's hooks in a coding agent's settings")
    .addArgument(new Argument('<host>', 'the coding agent').choices(Object.keys(TARGETS)))
    .option('--dir <folder>', 'the project (default: this folder)')
    .addOption(new Option('--user', 'for all of your projects').conflicts('dir'))
    .option('--dry-run', 'print the new settings, and write nothing')
    .option('--remove', 'take the hooks out again')
    .addOption(configOption())
    .action((host: keyof typeof TARGETS, options: InstallOptions) => install(TARGETS[host], options));
}

function install(target: Target, options: InstallOptions): void {
  const folder = options.user ? homedir() : (options.dir ?? '.');
  if (!existsSync(folder)) throw new SallyportError('bad_input', `there is no folder ${visible(folder)}`);
  const file = resolve(folder, target.file);
  const before = (existsSync(file) && readText(file).replace(/^\s*$/, '')) || '{}\n';
  checkSettings(before, file, target);
  if (!options.remove) refuseSwitchedOff(before, file, target);

  const connection = options.remove ? undefined : findConnection(options.config);
  const after = connection
    ? withHooks(before, target, hookCommand(target, connection))
    : withoutHooks(before, target);
  if (options.dryRun) {
    print(visibleLines(after.replaceAll('\r\n', '\n').trimEnd()));
    return;
  }

  if (connection) replaceFile(connection.tokenFile, `${connection.token}\n`, OWNER_ONLY);
  if (after !== before) replaceFile(file, byteOrderMarkOf(file) + after);
  print(visible(`${after === before ? 'kept   ' : 'updated'}  ${file}`));
  if (!connection) return;
  print(visible(`wrote    ${connection.tokenFile} (the agents' token, from ${connection.source})`));
  print();
  print(visible(`Restart the agent. It is blocked whenever no gate answers at ${connection.url}.`));
  if (target.nextStep) print(target.nextStep);
}

/** Full paths, since a host's PATH may differ from the shell's. Only exit code 2 blocks, even if Node is gone. */
function hookCommand({ format }: Target, { url, tokenFile }: Connection): string {
  const flags = [
    '--format',
    format,
    '--url',
    url,
    '--token-file',
    tokenFile,
    '--timeout',
    `${HOOK_TIMEOUT_SECONDS}s`,
  ];
  return `${commandLine([process.execPath, HOOK, 'gate', 'hook', ...flags])} || exit 2`;
}

function byteOrderMarkOf(file: string): string {
  return existsSync(file) && readFileSync(file, 'utf8').startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : '';
}
