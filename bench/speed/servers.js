/** The three servers. Each is a process of its own on loopback, and lives as long as the work that it is given. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { request } from 'undici';
import { parse, stringify } from 'yaml';
import { freePort } from '../free-port.js';
import { newFolder } from './scratch.js';

export const AGENT_TOKEN = 'agent-of-the-benchmark';
export const OPA = process.env.OPA_PATH || 'opa';
const OPERATOR_TOKEN = 'operator-of-the-benchmark';

const here = (name) => fileURLToPath(new URL(name, import.meta.url));

/** `guards` are further keys of `tool_gate`. `profile` names a folder for the CPU profiles of its threads. */
export function withGate(store, { guards, profile }, work) {
  const config = parse(readFileSync(here('sallyport.yaml'), 'utf8'));
  const path = join(newFolder(), 'sallyport.yaml');
  writeFileSync(
    path,
    stringify({ ...config, state: store.state, tool_gate: { ...config.tool_gate, ...guards } }),
  );
  const profiling = profile ? ['--cpu-prof', '--cpu-prof-dir', profile] : [];
  const gate = {
    name: 'Sallyport',
    command: [process.execPath, ...profiling, here('../../dist/cli/main.js'), 'serve', '--config', path],
    env: { ...store.env, SALLYPORT_TOKEN: AGENT_TOKEN, SALLYPORT_OPERATOR_TOKEN: OPERATOR_TOKEN },
    askPath: '/gate/tool-call',
  };
  return withServer(gate, work);
}

/** With no authentication and no log of requests, which is OPA at its fastest. */
export async function withOpa(work) {
  const address = `127.0.0.1:${await freePort()}`;
  const flags = ['--server', '--addr', address, '--skip-version-check', '--log-level', 'error'];
  const opa = {
    name: 'OPA',
    command: [OPA, 'run', ...flags, here('policy.rego')],
    askPath: '/v1/data/gate/answer',
    wrap: (body) => `{"input":${body}}`,
    ready: (child) => onceHealthy(child, `http://${address}`),
  };
  return withServer(opa, work);
}

export function withEcho(work) {
  return withServer({ name: 'the echo', command: [process.execPath, here('echo.js')], askPath: '/' }, work);
}

export async function post({ name, url }, path, body) {
  const headers = { authorization: `Bearer ${AGENT_TOKEN}`, 'content-type': 'application/json' };
  const response = await request(url + path, { method: 'POST', headers, body });
  const text = await response.body.text();
  if (response.statusCode > 202) throw new Error(`${name} answered ${response.statusCode}: ${text}`);
  return JSON.parse(text);
}

/** The value of one of a gate's metrics that has no labels. */
export async function metricOf({ url }, name) {
  const { body } = await request(`${url}/metrics`, {
    headers: { authorization: `Bearer ${OPERATOR_TOKEN}` },
  });
  return Number(new RegExp(`^${name} (.+)$`, 'm').exec(await body.text())[1]);
}

async function withServer(
  { name, command, env, askPath, wrap = (body) => body, ready = onceListening },
  work,
) {
  const logPath = join(newFolder(), 'log');
  const log = openSync(logPath, 'w');
  const startMs = performance.now();
  // None of the user's own variables, one of which could name a real store or a real bot.
  const options = { env: { PATH: process.env.PATH, ...env }, stdio: ['ignore', 'pipe', log] };
  const child = spawn(command[0], command.slice(1), options);
  closeSync(log);
  const exited = once(child, 'exit');
  const kill = () => child.kill('SIGKILL');
  process.once('exit', kill);
  try {
    const url = await ready(child);
    if (!url) throw new Error(`${name} did not start:\n${readFileSync(logPath, 'utf8')}`);
    return await work({ name, url, askPath, wrap, startUpMs: performance.now() - startMs });
  } finally {
    child.kill();
    await exited;
    process.off('exit', kill);
  }
}

async function onceListening(child) {
  for await (const line of createInterface(child.stdout)) {
    const url = /listening on (http:[/\d.:]+)/.exec(line)?.[1];
    if (url) return url;
  }
}

async function onceHealthy(child, url) {
  while (child.exitCode === null && child.signalCode === null) {
    const response = await request(`${url}/health`).catch(() => undefined);
    await response?.body.dump();
    if (response?.statusCode === 200) return url;
    await sleep(20);
  }
}
