import type { Bot } from '../bot.js';
import type { Prompts } from '../prompts.js';
import type { Line } from '../text.js';

export interface CommandRequest {
  bot: Bot;
  prompts: Prompts;
  /** `telegram:<id>`, of a user who is allowed. */
  operator: string;
  /** What was typed after the command's name. */
  rest: string;
}

export interface ChatCommand {
  /** What follows the name, as /help shows it. */
  takes?: string;
  summary: string;
  /** Resolves to the answer. What it throws is shown too. */
  run(request: CommandRequest): Promise<Line[]>;
}
