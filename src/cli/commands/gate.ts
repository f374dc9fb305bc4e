import { Command } from 'commander';
import { addCommands, type CommandTable } from '../command-table.js';

const SUBCOMMANDS: CommandTable = {
  check: async () => (await import('./gate-check.js')).gateCheckCommand(),
  test: async () => (await import('./gate-test.js')).gateTestCommand(),
  'hash-definition': async () => (await import('./gate-hash-definition.js')).gateHashDefinitionCommand(),
  'verify-grant': async () => (await import('./gate-verify-grant.js')).gateVerifyGrantCommand(),
};

export function gateCommand(words: string[]): Promise<Command> {
  return addCommands(
    new Command('gate').description('work with the tool gate and its policy'),
    SUBCOMMANDS,
    words,
  );
}
