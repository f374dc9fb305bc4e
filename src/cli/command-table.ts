import type { Command } from 'commander';

/** Each command's name, and how to load it. A command with subcommands takes the words after its name. */
export type CommandTable = Record<string, (words: string[]) => Promise<Command>>;

/**
 * Adds the command that `words` name, so that running it loads no other command's code.
 * When they name none, adds them all, for the help text and the spelling suggestions.
 */
export async function addCommands(parent: Command, table: CommandTable, words: string[]): Promise<Command> {
  const [name, ...rest] = words;
  const all = Object.entries(table);
  const named = all.filter(([key]) => key === name);
  const commands = await Promise.all((named.length > 0 ? named : all).map(([, load]) => load(rest)));
  for (const command of commands) parent.addCommand(command);
  return parent;
}
