import { Type } from '@sinclair/typebox';
import { flag, formatted, integer, mapping, variable } from '../yaml/fields.js';

const SecuritySchema = mapping(
  {
    allowed_users: Type.Array(integer({}), {
      default: [],
      description: 'The ids of the users who may decide. When empty, DRAFTCAT_TG_ALLOWED_USERS.',
    }),
    max_input_length: integer({
      default: 500,
      minimum: 1,
      description: 'The most characters in a typed note.',
    }),
    rate_limit: integer({
      default: 10,
      minimum: 1,
      description: 'The most taps and commands a minute from one user.',
    }),
    strip_markdown: flag({ default: false, description: 'Remove Markdown marks from typed notes.' }),
  },
  { default: {}, description: 'Who may use the bot, and how much.' },
);

export const TelegramSchema = mapping(
  {
    token_env: variable({
      default: 'DRAFTCAT_TG_TOKEN',
      description: "The variable that holds the bot's token.",
    }),
    chat_id: Type.Optional(
      integer({
        description:
          'The chat for prompts. When absent or 0, DRAFTCAT_TG_CHAT_ID, else the first allowed user.',
      }),
    ),
    api_root: formatted(
      { default: 'https://api.telegram.org', description: 'The Bot API server.' },
      (url) => /^https?:\/\//i.test(url) && URL.canParse(url),
      { message: 'must be an http or https URL' },
    ),
    security: SecuritySchema,
  },
  { description: 'Approvals in a Telegram chat.' },
);
