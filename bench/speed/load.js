import { execFile } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { MIXES, templateOf } from './calls.js';
import { AGENT_TOKEN } from './servers.js';

const SCRIPT = fileURLToPath(new URL('load.lua', import.meta.url));

/** Runs wrk against a server. One answer that is missing, or is not an allow, fails the benchmark. */
export async function applyLoad(server, { seconds, connections = 64, mix = 'spread', kind = 'asks' }) {
  const templates = MIXES[mix].map((call) => server.wrap(templateOf(call)));
  const { stdout } = await promisify(execFile)('wrk', [
    ...['--threads', 1, '--connections', connections, '--duration', seconds, '--timeout', 10],
    ...['--header', `Authorization: Bearer ${AGENT_TOKEN}`, '--header', 'Content-Type: application/json'],
    ...['--script', SCRIPT, server.url + server.askPath, '--', randomInt(2 ** 47), kind, ...templates],
  ]);
  const [, json, firstWrong] = /^outcome (.*)\n(.*)/m.exec(stdout) ?? [];
  if (!json) throw new Error(`wrk reported no outcome:\n${stdout}`);
  const { wrong, broken, allowed, consumed, seconds: took, ...latencies } = JSON.parse(json);
  if (wrong > 0) throw new Error(`${server.name} gave ${wrong} wrong answers. The first: ${firstWrong}`);
  if (broken > 0 || allowed === 0) throw new Error(`${server.name} left requests unanswered:\n${stdout}`);
  return { allowed, consumed, rate: (kind === 'cycles' ? consumed : allowed) / took, ...latencies };
}
