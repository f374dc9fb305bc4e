import { expect, test } from 'vitest';
import { parseConfig } from '../../src/policy/config/load.js';
import { storeLocationOf } from '../../src/policy/config/settings.js';
import { MASTER_KEY, STATE } from './cluster.js';

test.each([
  ['state:\n  url_env: DB\n  keep_arguments: 0', /:3:\d+ .*must be at least 4h.*or left out/],
  ['state:\n  url_env: DB\n  keep_arguments: 1h', /:3:\d+ .*must be at least 4h/],
  ['state:\n  url_env: DB\n  keep_arguments: 4h\n  path: ./state.db', /:4:\d+ .*cannot be used together/],
  ['state: {url_env: "postgres://me:secret@db/x", keep_arguments: 4h}', /^(?!.*secret@).*name of an env/],
])('%j is refused with its line', (text, message) => {
  expect(() => parseConfig(text)).toThrow(message);
});

test('the location needs a URL and a master key, and no refusal quotes the URL', () => {
  const { config } = parseConfig(STATE);
  const url = 'postgres://me:secret@db/x';
  const locate = (env) => () => storeLocationOf({ config, env });
  expect(locate({})).toThrow(/DATABASE_URL.* is not set/);
  expect(locate({ DATABASE_URL: 'mysql://me:secret@db/x' })).toThrow(/^(?!.*secret).*a PostgreSQL URL/);
  expect(locate({ DATABASE_URL: url })).toThrow('needs SALLYPORT_MASTER_KEY');
  expect(locate({ DATABASE_URL: ` ${url}\r`, SALLYPORT_MASTER_KEY: MASTER_KEY })()).toEqual({ url });
});
