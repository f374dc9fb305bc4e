import { Command } from 'commander';
import { addCommands, type CommandTable } from '../command-table.js';

const SUBCOMMANDS: CommandTable = {
  list: async () => (await import('./receipts-list.js')).receiptsListCommand(),
  show: async () => (await import('./receipts-show.js')).receiptsShowCommand(),
  export: async () => (await import('./receipts-export.js')).receiptsExportCommand(),
  checkpoint: async () => (await import('./receipts-checkpoint.js')).receiptsCheckpointCommand(),
  verify: async () => (await import('./receipts-verify.js')).receiptsVerifyCommand(),
};

export function receiptsCommand(words: string[]): Promise<Command> {
  return addCommands(
    new Command('receipts').description('read, export and verify the record of every decision'),
    SUBCOMMANDS,
    words,
  );
}
