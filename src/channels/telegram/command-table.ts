import type { ChatCommand, CommandRequest } from './commands/command.js';
import { contain, contained, release } from './commands/contain.js';
import { freeze, unfreeze } from './commands/freeze.js';
import { grant, grants, ungrant } from './commands/grant.js';
import { pending } from './commands/pending.js';
import { reload } from './commands/reload.js';
import { status } from './commands/status.js';
import { type Line, line } from './text.js';

const help: ChatCommand = {
  summary: 'this list',
  run: async () =>
    Array.from(COMMANDS, ([name, { takes, summary }]) => `/${name}${takes ? ` ${takes}` : ''}: ${summary}`),
};

/** In the order of /help. */
const COMMANDS: Map<string, ChatCommand> = new Map(
  Object.entries({
    pending,
    status,
    grant,
    grants,
    ungrant,
    freeze,
    unfreeze,
    contain,
    release,
    contained,
    reload,
    help,
  }),
);

export async function runCommand(name: string, request: CommandRequest): Promise<Line[]> {
  // Telegram sends /start when a user first opens the bot.
  const command = COMMANDS.get(name === 'start' ? 'help' : name);
  return command ? command.run(request) : [line`Unknown command ${`/${name}`}. /help lists them.`];
}
