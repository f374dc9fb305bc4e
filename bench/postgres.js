/** A private PostgreSQL on loopback, for benchmarks and tests. Its settings are the defaults. */
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { freePort } from './free-port.js';

export const PASSWORD = 'of-a-private-database';
const DEBIAN = '/usr/lib/postgresql';
const SIGNAL_OF = { fast: 'SIGINT', immediate: 'SIGQUIT' };

/** The folder of PostgreSQL's programs, if there is one. */
export function findPostgres() {
  const { POSTGRES_BIN, PATH = '' } = process.env;
  const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((left, right) => right - left) : [];
  const folders = POSTGRES_BIN
    ? [POSTGRES_BIN]
    : [...versions.map((version) => join(DEBIAN, version, 'bin')), ...PATH.split(delimiter)];
  return folders.find((folder) => existsSync(join(folder, 'initdb')));
}

export function postgresProgram(name) {
  const folder = findPostgres();
  if (folder) return join(folder, name);
  throw new Error('cannot find PostgreSQL. Install it with `apt install postgresql`, or set POSTGRES_BIN.');
}

/** PostgreSQL refuses to run as root. */
function owner() {
  if (process.getuid() !== 0) return { uid: process.getuid(), gid: process.getgid() };
  const [uid, gid] = ['-u', '-g'].map((flag) => Number(execFileSync('id', [flag, 'nobody'])));
  return { uid, gid };
}

/** `stop` takes a shutdown mode, `fast` or `immediate`. `remove` stops it and deletes its files. */
export async function startPostgres({ fsync = true } = {}) {
  const [initdb, postgres] = ['initdb', 'postgres'].map(postgresProgram);
  const folder = mkdtempSync(join(tmpdir(), 'sallyport-postgres-'));
  const options = { cwd: folder, env: {}, stdio: ['ignore', 'ignore', 'pipe'], ...owner() };
  const port = await freePort();
  const flags = ['-D', 'data', '-h', '127.0.0.1', '-p', String(port), '-k', '', `--fsync=${fsync}`];
  let server;

  function start() {
    const child = spawn(postgres, flags, options);
    server = { child, ended: once(child, 'close') };
    let log = '';
    return new Promise((resolve, reject) => {
      child.stderr.on('data', (chunk) => {
        log = log.slice(-4000) + chunk;
        if (log.includes('ready to accept connections')) resolve();
      });
      server.ended.then(() => reject(new Error(`PostgreSQL did not start:\n${log}`)), reject);
    });
  }

  async function stop(mode = 'fast') {
    server?.child.kill(SIGNAL_OF[mode]);
    await server?.ended;
  }

  function abandon() {
    server?.child.kill(SIGNAL_OF.immediate);
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  }

  async function remove() {
    await stop('immediate');
    process.off('exit', abandon);
    abandon();
  }

  process.once('exit', abandon);
  chownSync(folder, options.uid, options.gid);
  writeFileSync(join(folder, 'password'), PASSWORD);
  const setUp = '-D data -U sallyport -A scram-sha-256 --pwfile password -E UTF8 --no-locale --no-sync';
  execFileSync(initdb, setUp.split(' '), options);
  await start();
  return { url: `postgres://sallyport:${PASSWORD}@127.0.0.1:${port}/postgres`, port, start, stop, remove };
}
