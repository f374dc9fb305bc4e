import { inspect } from 'node:util';
import { describe, expect, test } from 'vitest';
import { hasPostgres, newPostgresDatabase, PASSWORD, sql } from '../../harness/postgres.js';
import { commit } from '../samples.js';
import { increment, openAt } from './open.js';
import { startRelay } from './relay.js';

const refusal = (text: string) => ({ code: 'bad_setup', message: expect.stringContaining(text) });
const tablesIn = (url: string) =>
  sql(url, `SELECT tablename FROM pg_tables WHERE schemaname IN ('public', 'sallyport')`);

describe.skipIf(!hasPostgres)('opening a PostgreSQL store', () => {
  test.for([
    'CREATE TABLE orders ()',
    'CREATE SCHEMA sallyport; CREATE TABLE sallyport.identity (name text)',
  ])('leaves a database untouched after `%s`', async (statement) => {
    const url = await newPostgresDatabase();
    await sql(url, statement);
    for (const role of ['server', 'cli'] as const)
      await expect(openAt(url, { role })).rejects.toMatchObject(refusal("another program's tables"));
    expect(await tablesIn(url)).toHaveLength(1);
  });

  test('refuses a newer store, and so does a server that reconnects to it', async () => {
    const url = await newPostgresDatabase();
    const relay = await startRelay(url);
    const running = await openAt(relay.url);
    await sql(url, 'UPDATE sallyport.identity SET version = 99');
    await expect(openAt(url)).rejects.toMatchObject(refusal('is from a newer release'));
    relay.cut();
    await expect
      .poll(() => commit(running, increment).catch(({ code, message }) => `${code} ${message}`))
      .toMatch(/^unavailable .*newer release/);
    expect(await sql(url, 'SELECT version FROM sallyport.identity')).toEqual([{ version: 99 }]);
  });

  test('names the cause, and never the password', async () => {
    const url = await newPostgresDatabase();
    const relay = await startRelay(url);
    relay.isHung = true;
    const { port } = new URL(url);
    const cases = [
      [url.replace(PASSWORD, `${PASSWORD}x`), 'password authentication failed'],
      [`${url}_absent`, 'does not exist'],
      [`${url}?sslmode=verify-full`, 'does not support SSL'],
      [`${url}?sslrootcert=/no/such/file`, 'no such file'],
      [relay.url, 'timeout'],
      [url.replace('postgres:', 'mysql:'), 'must hold a URL'],
      [`password=${PASSWORD}`, 'must hold a URL'],
      ...['/', '?', '#'].map((mark) => [
        `postgres://127.0.0.1:${port}${mark}${PASSWORD}@127.0.0.1:${port}/x`,
        'percent-encoded',
      ]),
    ];
    for (const [bad, cause] of cases) {
      const error = await openAt(bad, bad === relay.url ? { patienceMs: 200 } : {}).catch((thrown) => thrown);
      expect(error).toMatchObject(refusal(cause));
      expect(inspect(error, { depth: null, showHidden: true })).not.toContain(PASSWORD);
    }
  });
});
