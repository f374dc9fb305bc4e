import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism, loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseEnv } from 'node:util';

const MAIN = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));
/** What `gate install` has a host run. */
const HOOK = fileURLToPath(new URL('../dist/cli/hook.cjs', import.meta.url));
const ROUNDS = 40;
const WARM_UP_ROUNDS = 10;
const HOOK_BUDGET_MS = 30;
const COMMAND_BUDGET_TIMES = 4;

const folder = mkdtempSync(join(tmpdir(), 'sallyport-bench-'));
const env = { PATH: process.env.PATH };
const config = join(folder, 'sallyport.yaml');
const listenOn = (address) =>
  writeFileSync(config, readFileSync(config, 'utf8').replace(/addr: \S+/, `addr: ${address}`));

// The commands read the starter config, and the hook reaches a gate that runs it.
execFileSync(process.execPath, [MAIN, 'init'], { cwd: folder, env });
listenOn('127.0.0.1:0');
writeFileSync(join(folder, 'token'), parseEnv(readFileSync(join(folder, '.env'), 'utf8')).SALLYPORT_TOKEN);
writeFileSync(join(folder, 'empty.cjs'), '');

function urlOf(gate) {
  return new Promise((resolve, reject) => {
    let output = '';
    const look = (chunk) => {
      output += chunk;
      const url = /listening on (http:\/\/127\.0\.0\.1:\d+)\D/i.exec(output)?.[1];
      if (url) resolve(url);
    };
    gate.stdout.on('data', look);
    gate.stderr.on('data', look);
    gate.on('close', () => reject(new Error(output)));
  });
}

/** Runs Node under bash, whose `time` sees the whole process, and fails unless it prints what is expected. */
function measure(args, expected, input) {
  const script = 'TIMEFORMAT="%3R %3U %3S"; time "$@"';
  const options = { cwd: folder, env, input, encoding: 'utf8' };
  const { stdout, stderr } = spawnSync(
    'bash',
    ['--norc', '-c', script, 'bash', process.execPath, ...args],
    options,
  );
  if (!stdout.startsWith(expected) || !/^[\d. ]+\n$/.test(stderr))
    throw new Error(`${args.join(' ')}: ${stdout}${stderr}`);
  const [wallMs, userMs, systemMs] = stderr.split(' ').map((seconds) => 1000 * seconds);
  return { wallMs, cpuMs: userMs + systemMs };
}

function allowedCall(url, round) {
  const event = {
    hook_event_name: 'PreToolUse',
    session_id: 'bench',
    tool_use_id: `call-${round}`,
    cwd: folder,
    tool_name: 'read_calendar',
    tool_input: { day: round },
  };
  const args = [HOOK, 'gate', 'hook', '--format', 'claude', '--url', url, '--token-file', 'token'];
  return measure(args, '{}\n', JSON.stringify(event));
}

function quantile(runs, key, share) {
  const sorted = runs.map((run) => run[key]).sort((a, b) => a - b);
  return Math.round(sorted[Math.floor(share * runs.length)]);
}

const summary = (runs) => ({
  wallMs: quantile(runs, 'wallMs', 0.5),
  cpuMs: quantile(runs, 'cpuMs', 0.5),
  fastestMs: quantile(runs, 'wallMs', 0),
  lowerQuartileMs: quantile(runs, 'wallMs', 0.25),
  upperQuartileMs: quantile(runs, 'wallMs', 0.75),
});

const gate = spawn(process.execPath, [MAIN, 'serve', '--log-level', 'silent'], { cwd: folder, env });
const closed = once(gate, 'close');
try {
  const url = await urlOf(gate);
  listenOn(new URL(url).host);
  // They run in turns, so that other load on the machine falls on all alike.
  const rounds = Array.from({ length: WARM_UP_ROUNDS + ROUNDS }, (_, round) => ({
    'bare node': measure(['empty.cjs'], ''),
    hook: allowedCall(url, round),
    pending: measure([MAIN, 'pending'], 'No gates open.'),
    'gate check': measure([MAIN, 'gate', 'check', 'refund', '--args', '{"amount": 40}'], 'ALLOW'),
  })).slice(WARM_UP_ROUNDS);
  const bare = summary(rounds.map((round) => round['bare node']));
  const table = {};
  for (const name of Object.keys(rounds[0])) {
    const row = summary(rounds.map((round) => round[name]));
    const times = (key) => Number((row[key] / bare[key]).toFixed(1));
    table[name] = {
      ...row,
      addedMs: row.wallMs - bare.wallMs,
      wallTimes: times('wallMs'),
      cpuTimes: times('cpuMs'),
    };
  }
  console.log(`Medians of ${ROUNDS} rounds on Node ${process.version}.`);
  console.table(table);
  console.log(
    `A hook may add ${HOOK_BUDGET_MS} ms, and a command may take ${COMMAND_BUDGET_TIMES} times a bare start.`,
  );
  console.log(`Load average ${loadavg()[0].toFixed(1)} on ${availableParallelism()} cores.`);
  const slowest = Math.max(table.pending.wallTimes, table['gate check'].wallTimes);
  process.exitCode = table.hook.addedMs <= HOOK_BUDGET_MS && slowest <= COMMAND_BUDGET_TIMES ? 0 : 1;
} finally {
  gate.kill();
  await closed;
  rmSync(folder, { recursive: true });
}
