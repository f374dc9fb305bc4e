import { createRequire } from 'node:module';
import { Command } from 'commander';
import { addCommands, type CommandTable } from './command-table.js';
import { reportFailure } from './report-failure.js';

const COMMANDS: CommandTable = {
  init: async () => (await import('./commands/init.js')).initCommand(),
  serve: async () => (await import('./commands/serve.js')).serveCommand(),
  demo: async () => (await import('./commands/demo.js')).demoCommand(),
  validate: async () => (await import('./commands/validate.js')).validateCommand(),
  doctor: async () => (await import('./commands/doctor.js')).doctorCommand(),
  console: async () => (await import('./commands/console.js')).consoleCommand(),
  reload: async () => (await import('./commands/reload.js')).reloadCommand(),
  pending: async () => (await import('./commands/pending.js')).pendingCommand(),
  approve: async () => (await import('./commands/approve.js')).approveCommand(),
  deny: async () => (await import('./commands/deny.js')).denyCommand(),
  inspect: async () => (await import('./commands/inspect.js')).inspectCommand(),
  receipts: async (words) => (await import('./commands/receipts.js')).receiptsCommand(words),
  backup: async () => (await import('./commands/backup.js')).backupCommand(),
  restore: async () => (await import('./commands/restore.js')).restoreCommand(),
  migrate: async () => (await import('./commands/migrate.js')).migrateCommand(),
  gate: async (words) => (await import('./commands/gate.js')).gateCommand(words),
  replay: async () => (await import('./commands/replay.js')).replayCommand(),
  suggest: async () => (await import('./commands/suggest.js')).suggestCommand(),
  mcp: async () => (await import('./commands/mcp.js')).mcpCommand(),
};

/** `sallyport config.yaml` is short for `sallyport serve --config config.yaml`. */
function expandShorthand(words: string[]): string[] {
  return /^[^-].*\.ya?ml$/i.test(words[0] ?? '') ? ['serve', '--config', ...words] : words;
}

/** Commander would exit with 1 on a usage error, and does not pass this setting down to added commands. */
function throwInsteadOfExiting(command: Command): void {
  command.exitOverride();
  command.commands.forEach(throwInsteadOfExiting);
}

async function run(words: string[]): Promise<void> {
  const { version } = createRequire(import.meta.url)('../../package.json');
  const program = new Command('sallyport')
    .description('A gate between AI agents and their tools.')
    .version(version)
    .enablePositionalOptions();
  throwInsteadOfExiting(await addCommands(program, COMMANDS, words));
  await program.parseAsync(words, { from: 'user' });
}

run(expandShorthand(process.argv.slice(2))).catch((error: unknown) => {
  process.exitCode = reportFailure(error);
});
