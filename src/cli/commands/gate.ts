import { Command } from 'commander';
import { addCommands, type CommandTable } from '../command-table.js';

const SUBCOMMANDS: CommandTable = {
  check: async () => (await import('./gate-check.js')).gateCheckCommand(),
  test: async () => (await import('./gate-test.js')).gateTestCommand(),
  'hash-definition': async () => (await import('./gate-hash-definition.js')).gateHashDefinitionCommand(),
  'verify-grant': async () => (await import('./gate-verify-grant.js')).gateVerifyGrantCommand(),
  hook: async () => (await import('./gate-hook.js')).gateHookCommand(),
  install: async () => (await import('./gate-install.js')).gateInstallCommand(),
  freeze: async () => (await import('./gate-freeze.js')).gateFreezeCommand(),
  unfreeze: async () => (await import('./gate-freeze.js')).gateUnfreezeCommand(),
  status: async () => (await import('./gate-freeze.js')).gateStatusCommand(),
  guards: async () => (await import('./gate-guards.js')).gateGuardsCommand(),
  contain: async () => (await import('./gate-contain.js')).gateContainCommand(),
  release: async () => (await import('./gate-contain.js')).gateReleaseCommand(),
  contained: async () => (await import('./gate-contain.js')).gateContainedCommand(),
  grant: async () => (await import('./gate-grant.js')).gateGrantCommand(),
  grants: async () => (await import('./gate-grant.js')).gateGrantsCommand(),
  ungrant: async () => (await import('./gate-grant.js')).gateUngrantCommand(),
};

export function gateCommand(words: string[]): Promise<Command> {
  return addCommands(
    new Command('gate').description('work with the tool gate and its policy'),
    SUBCOMMANDS,
    words,
  );
}
