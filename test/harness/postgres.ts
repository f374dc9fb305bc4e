import { execFile, execFileSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import pg from 'pg';

const DEBIAN_FOLDER = '/usr/lib/postgresql';
const SUITE_URL = 'SALLYPORT_TEST_POSTGRES';
export const PASSWORD = 'pw-of-the-test-database';

function findPrograms({ POSTGRES_BIN, PATH = '' } = process.env) {
  if (POSTGRES_BIN) return POSTGRES_BIN;
  const versions = existsSync(DEBIAN_FOLDER) ? readdirSync(DEBIAN_FOLDER) : [];
  const debian = versions
    .sort((a, b) => Number(b) - Number(a))
    .map((name) => join(DEBIAN_FOLDER, name, 'bin'));
  return [...debian, ...PATH.split(delimiter)].find((folder) => existsSync(join(folder, 'initdb')));
}

/** For `describe.skipIf(!hasPostgres)`. */
export const hasPostgres = findPrograms() !== undefined;

/** Runs SQL on a connection of its own, and gives the rows. */
export async function sql(url: string, text: string, values?: unknown[]) {
  const client = new pg.Client(url).on('error', () => {});
  await client.connect();
  try {
    return (await client.query(text, values)).rows;
  } finally {
    await client.end();
  }
}

/** The URL of a new, empty database, by default on the suite's server. It lasts as long as that server. */
export async function newPostgresDatabase(serverUrl = process.env[SUITE_URL] as string) {
  const name = `test_${randomUUID().replaceAll('-', '')}`;
  await sql(serverUrl, `CREATE DATABASE ${name}`);
  return new URL(name, serverUrl).href;
}

/** A server of the caller's own on loopback, to stop and start at will. The caller must `remove` it. */
export async function startPostgres({ isDurable = false } = {}) {
  const programs = findPrograms() as string;
  const folder = mkdtempSync(join(tmpdir(), 'sallyport-postgres-'));
  const user = unprivilegedUser();
  if (user) chownSync(folder, user.uid, user.gid);
  const options = { ...user, cwd: folder };
  writeFileSync(join(folder, 'password'), PASSWORD);
  const init = '-D data -U sallyport --pwfile password -A password -E UTF8 --no-locale --no-sync';
  await promisify(execFile)(join(programs, 'initdb'), init.split(' '), options);

  const port = await freePort();
  const url = `postgres://sallyport:${PASSWORD}@127.0.0.1:${port}/postgres`;
  const settings = { port, listen_addresses: '127.0.0.1', unix_socket_directories: '', fsync: isDurable };
  const flags = Object.entries(settings).map(([name, value]) => `--${name}=${value}`);
  let server: ReturnType<typeof spawn> | undefined;

  async function start() {
    const started = spawn(join(programs, 'postgres'), ['-D', 'data', ...flags], {
      ...options,
      stdio: 'ignore',
    });
    server = started;
    while (!(await sql(url, 'SELECT 1').catch(() => undefined))) {
      if (started.exitCode !== null) throw new Error(`PostgreSQL ended with status ${started.exitCode}`);
      await sleep(25);
    }
  }

  /** `immediate` is a crash: the next start recovers from the write-ahead log. */
  async function stop(mode: 'fast' | 'immediate' = 'fast') {
    if (server?.kill(mode === 'fast' ? 'SIGINT' : 'SIGQUIT')) await once(server, 'exit');
  }

  async function remove() {
    await stop('immediate');
    rmSync(folder, { recursive: true, force: true });
  }

  await start();
  return { url, port, start, stop, remove };
}

/** Before the suite: a missing server is never passed over in silence, and never at all in CI. */
export async function setup() {
  if (!hasPostgres) {
    const problem = 'No PostgreSQL was found. Install it, or set POSTGRES_BIN to the folder of `initdb`.';
    if (process.env.REQUIRE_POSTGRES) throw new Error(problem);
    console.warn(`${problem} The tests of the PostgreSQL store are skipped.`);
    return undefined;
  }
  const server = await startPostgres();
  process.env[SUITE_URL] = server.url;
  return server.remove;
}

/** PostgreSQL refuses to run as root. */
function unprivilegedUser() {
  if (process.getuid?.() !== 0) return undefined;
  const idOf = (flag: string) => Number(execFileSync('id', [flag, 'nobody'], { encoding: 'utf8' }));
  return { uid: idOf('-u'), gid: idOf('-g') };
}

async function freePort() {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');
  return port;
}
