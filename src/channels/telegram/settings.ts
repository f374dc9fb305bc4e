import type { Environment } from '../../policy/config/environment.js';
import type { Config } from '../../policy/config/schema.js';
import type { TelegramConfig } from '../../policy/config/telegram.js';
import { SallyportError } from '../../wire/errors.js';
import { durationMs } from '../../wire/fields.js';
import { type Mask, maskFor } from './mask.js';

export interface TelegramSettings extends Pick<TelegramConfig, 'security' | 'digest'> {
  token: string;
  apiRoot: string;
  chatId: number;
  notifyDenials: boolean;
  notifyWindowMs: number;
  notifyOutcomes: Config['tool_gate']['notify_outcomes'];
  mask: Mask;
}

/** Nothing without a `telegram` section. Throws if there is one that no bot could work from. */
export function telegramSettingsOf(config: Config, env: Environment): TelegramSettings | undefined {
  const { telegram, tool_gate: gate } = config;
  if (!telegram) return undefined;
  const { token_env: variable, security, digest } = telegram;
  const token = env[variable]?.trim();
  const [firstUser] = security.allowed_users;
  if (!token)
    refuse(`${variable} is not set: put the bot's token in the environment, or in .env beside the config`);
  // It becomes part of a URL, where any other character would be rewritten and so escape the mask.
  if (!/^[\w:-]+$/.test(token))
    refuse(`${variable} is not a bot token: copy only the 123456:ABC... that BotFather gave`);
  if (firstUser === undefined)
    refuse(
      '`telegram.security.allowed_users` is empty, as is DRAFTCAT_TG_ALLOWED_USERS, so nobody could approve',
    );
  return {
    token,
    apiRoot: telegram.api_root.replace(/\/*$/, '/'),
    chatId: telegram.chat_id || firstUser,
    security,
    digest,
    notifyDenials: gate.notify_denials,
    notifyWindowMs: durationMs(gate.notify_window),
    notifyOutcomes: gate.notify_outcomes,
    mask: maskFor(config, env),
  };
}

function refuse(problem: string): never {
  throw new SallyportError('bad_setup', problem);
}
