import { SallyportError } from '../wire/errors.js';
import type { TelegramConfig } from './sections/telegram.js';

type Variables = Record<string, string | undefined>;

/** Fills what the `telegram` section leaves out from draftcat's variables. */
export function withTelegramVariables(telegram: TelegramConfig, env: Variables): TelegramConfig {
  const listed = telegram.security.allowed_users;
  const users = listed.length > 0 ? listed : idsIn(env, 'DRAFTCAT_TG_ALLOWED_USERS');
  const fallsBack = !env[telegram.token_env]?.trim() && env.DRAFTCAT_TG_TOKEN?.trim();
  return {
    ...telegram,
    token_env: fallsBack ? 'DRAFTCAT_TG_TOKEN' : telegram.token_env,
    chat_id: telegram.chat_id || chatIn(env) || users[0],
    security: { ...telegram.security, allowed_users: users },
  };
}

function chatIn(env: Variables): number | undefined {
  const [chatId, another] = idsIn(env, 'DRAFTCAT_TG_CHAT_ID');
  if (another === undefined) return chatId;
  throw new SallyportError('bad_setup', 'DRAFTCAT_TG_CHAT_ID must be one id, and holds several');
}

function idsIn(env: Variables, variable: string): number[] {
  const words = (env[variable] ?? '').split(',').flatMap((word) => word.trim() || []);
  if (words.every((word) => /^-?\d{1,15}$/.test(word))) return words.map(Number);
  throw new SallyportError('bad_setup', `${variable} must hold numeric ids with commas between, not names`);
}
