import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { stringify } from 'yaml';
import { ENV, POLICY } from './policy.js';

const MAIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));
const KEPT_OUTPUT = 4000;

/**
 * The built command line, on one SQLite store in `folder` unless `state` and `env` name another. `urls` lists
 * its server while that listens, and replicas share it.
 */
export function gateIn(folder, { urls = [], env, state: sharedState } = {}) {
  const options = { cwd: folder, env: { PATH: process.env.PATH, ...ENV, ...env } };
  let server;

  /** Resolves once the server listens or has been killed, and rejects if it ends by itself. */
  function start({ keepsArguments = false } = {}) {
    const state = sharedState ?? (keepsArguments ? {} : { keep_arguments: '0' });
    const config = { webhook: { addr: '127.0.0.1:0' }, state, ...POLICY };
    // Another replica may be reading it.
    writeFileSync(join(folder, 'draft.yaml'), stringify(config, { aliasDuplicateObjects: false }));
    renameSync(join(folder, 'draft.yaml'), join(folder, 'sallyport.yaml'));
    const child = spawn(process.execPath, [MAIN, 'serve', '--log-level', 'error'], options);
    let output = '';
    const ended = once(child, 'close').then(([code, signal]) => {
      unlist();
      if (!child.killed) throw new Error(`the gate ended by itself (${signal ?? code}):\n${output}`);
    });
    server = { child, ended };
    const listening = new Promise((resolve) => {
      child.stderr.on('data', (chunk) => {
        output = (output + chunk).slice(-KEPT_OUTPUT);
      });
      child.stdout.on('data', (chunk) => {
        const url = /listening on (http:\/\/127\.0\.0\.1:\d+),/.exec(chunk)?.[1];
        if (!url || child.killed) return;
        server.url = url;
        resolve(urls.push(url));
      });
    });
    return Promise.race([listening, ended]);
  }

  function unlist() {
    if (urls.includes(server?.url)) urls.splice(urls.indexOf(server.url), 1);
  }

  async function kill() {
    unlist();
    server?.child.kill('SIGKILL');
    await server?.ended;
  }

  function receipts(...args) {
    return new Promise((resolve) => {
      execFile(process.execPath, [MAIN, 'receipts', ...args], options, (error, stdout, stderr) =>
        resolve({ ok: !error, output: (stdout + stderr).trim() }),
      );
    });
  }

  return { folder, urls, start, kill, receipts, pid: () => server.child.pid };
}
