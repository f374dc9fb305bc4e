import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism, loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const MAIN = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));
/** What `gate install` has a host run. */
const HOOK = fileURLToPath(new URL('../dist/cli/hook.cjs', import.meta.url));
const ROUNDS = 40;
const WARM_UP_ROUNDS = 10;
const BUDGET_MS = 30;
const TOKEN = 'token-for-the-benchmark';
const CONFIG = `
webhook: {addr: "127.0.0.1:0", secret_env: SALLYPORT_TOKEN}
tool_gate: {enabled: true, tools: [{name: Bash}]}
`;

const folder = mkdtempSync(join(tmpdir(), 'sallyport-bench-'));
const env = { PATH: process.env.PATH };
writeFileSync(join(folder, 'sallyport.yaml'), CONFIG);
writeFileSync(join(folder, 'token'), TOKEN);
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

/** Runs Node under bash, whose `time` sees the whole process. */
function measure(args, input) {
  const script = 'TIMEFORMAT="%3R %3U %3S"; time "$@"';
  const options = { cwd: folder, env, input, encoding: 'utf8' };
  const { stdout, stderr } = spawnSync(
    'bash',
    ['--norc', '-c', script, 'bash', process.execPath, ...args],
    options,
  );
  const [wallMs, userMs, systemMs] = stderr.split(' ').map((seconds) => 1000 * seconds);
  return { stdout, wallMs, cpuMs: userMs + systemMs };
}

function allowedCall(url, round) {
  const event = {
    hook_event_name: 'PreToolUse',
    session_id: 'bench',
    tool_use_id: `call-${round}`,
    cwd: folder,
    tool_name: 'Bash',
    tool_input: { command: `git log -${round}` },
  };
  const args = [HOOK, 'gate', 'hook', '--format', 'claude', '--url', url, '--token-file', 'token'];
  const run = measure(args, JSON.stringify(event));
  if (run.stdout !== '{}\n') throw new Error(`the call was not allowed: ${run.stdout}`);
  return run;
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

const gate = spawn(process.execPath, [MAIN, 'serve'], {
  cwd: folder,
  env: { ...env, SALLYPORT_TOKEN: TOKEN },
});
const closed = once(gate, 'close');
try {
  const url = await urlOf(gate);
  // In turns, so that other load on the machine falls on both alike.
  const rounds = Array.from({ length: WARM_UP_ROUNDS + ROUNDS }, (_, round) => ({
    bare: measure(['empty.cjs']),
    hook: allowedCall(url, round),
  })).slice(WARM_UP_ROUNDS);
  const bare = summary(rounds.map((round) => round.bare));
  const hook = summary(rounds.map((round) => round.hook));
  const added = Object.fromEntries(Object.keys(hook).map((key) => [key, hook[key] - bare[key]]));
  console.log(`Medians of ${ROUNDS} rounds on Node ${process.version}; the budget is ${BUDGET_MS} ms added.`);
  console.table({ 'bare node': bare, 'allowed call': hook, added });
  console.log(`Load average ${loadavg()[0].toFixed(1)} on ${availableParallelism()} cores.`);
  process.exitCode = added.wallMs <= BUDGET_MS ? 0 : 1;
} finally {
  gate.kill();
  await closed;
  rmSync(folder, { recursive: true });
}
