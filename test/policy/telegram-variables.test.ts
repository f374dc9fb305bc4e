import { expect, test } from 'vitest';
import { parseConfig } from '../../src/policy/config/load.js';
import { withTelegramVariables } from '../../src/policy/config/telegram.js';

const resolved = (section, env) =>
  withTelegramVariables(
    parseConfig(`webhook: {enabled: true, secret_env: A}\ntelegram: ${section}`).config.telegram,
    env,
  );
const VARIABLES = {
  DRAFTCAT_TG_TOKEN: '1:a',
  DRAFTCAT_TG_CHAT_ID: ' -100 ',
  DRAFTCAT_TG_ALLOWED_USERS: '7, 8,',
};

test("draftcat's variables fill in what the section leaves out", () => {
  expect(resolved('{token_env: TG, chat_id: 0}', VARIABLES)).toMatchObject({
    token_env: 'DRAFTCAT_TG_TOKEN',
    chat_id: -100,
    security: { allowed_users: [7, 8] },
  });
  expect(resolved('{}', { DRAFTCAT_TG_ALLOWED_USERS: '7,8' }).chat_id).toBe(7);
});

test('the section wins over the variables', () => {
  const section = '{token_env: TG, chat_id: 5, security: {allowed_users: [6]}}';
  expect(resolved(section, { ...VARIABLES, TG: '2:b' })).toMatchObject({
    token_env: 'TG',
    chat_id: 5,
    security: { allowed_users: [6] },
  });
});

test('a name in place of an id is refused', () => {
  expect(() => resolved('{}', { DRAFTCAT_TG_ALLOWED_USERS: '7,@admin' })).toThrow(
    'DRAFTCAT_TG_ALLOWED_USERS must hold numeric ids',
  );
});

test.each([
  ['{at: "25:00"}', '24-hour clock'],
  ['{at: 08:30, timezone: Mars/Base}', 'IANA time zone'],
])('the digest %s is refused', (digest, why) => {
  expect(() => resolved(`{digest: ${digest}}`, {})).toThrow(why);
});
