/** A private PostgreSQL on loopback, with its default settings, so `fsync` and `synchronous_commit` are on. */
import { execFileSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { freePort } from './free-port.js';

const DEBIAN = '/usr/lib/postgresql';
const SIGNAL_OF = { fast: 'SIGINT', immediate: 'SIGQUIT' };

/** The path of one of PostgreSQL's programs. */
export function postgresProgram(name) {
  const { POSTGRES_BIN, PATH = '' } = process.env;
  const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((left, right) => right - left) : [];
  const folders = POSTGRES_BIN
    ? [POSTGRES_BIN]
    : [...versions.map((version) => join(DEBIAN, version, 'bin')), ...PATH.split(delimiter)];
  const folder = folders.find((each) => existsSync(join(each, 'initdb')));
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
export async function startPostgres() {
  const [initdb, postgres] = ['initdb', 'postgres'].map(postgresProgram);
  const folder = mkdtempSync(join(tmpdir(), 'sallyport-postgres-'));
  const options = { cwd: folder, env: {}, stdio: ['ignore', 'ignore', 'pipe'], ...owner() };
  const [password, port] = [randomUUID(), await freePort()];
  let server;

  function start() {
    const child = spawn(postgres, ['-D', 'data', '-h', '127.0.0.1', '-p', String(port), '-k', ''], options);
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

  async function stop(mode) {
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
  writeFileSync(join(folder, 'password'), password);
  const flags = '-D data -U sallyport -A scram-sha-256 --pwfile password -E UTF8 --no-locale --no-sync';
  execFileSync(initdb, flags.split(' '), options);
  await start();
  return { url: `postgres://sallyport:${password}@127.0.0.1:${port}/postgres`, start, stop, remove };
}
