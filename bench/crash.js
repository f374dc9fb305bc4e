import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism, loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command, InvalidArgumentError, Option } from 'commander';
import { check } from './crash/check.js';
import { figuresOf } from './crash/figures.js';
import { TOOLS_PER_CAP } from './crash/policy.js';
import { runReplicaTrial } from './crash/replica-trial.js';
import { runTrial } from './crash/trial.js';

const SHOWN_PROBLEMS = 20;

function wholeNumber(text) {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('It must be a whole number, such as 20.');
  return Number(text);
}

function between(least, most) {
  return (text) => {
    const number = wholeNumber(text);
    if (number < least || number > most)
      throw new InvalidArgumentError(`It must be from ${least} to ${most}.`);
    return number;
  };
}

const { kills, outages, replicas, rounds, seed } = new Command('npm run crash --')
  .description('kill, starve and lock a loaded gate, and hold it to what its clients were told')
  .option('--kills <count>', 'how often the gate gets SIGKILL', wholeNumber, 200)
  .option('--outages <count>', 'how often its disk fills, and how often its store is locked', wholeNumber, 5)
  .addOption(
    new Option('--replicas <count>', 'instead, run this many gates on a PostgreSQL of their own')
      .argParser(between(2, 10))
      .conflicts(['kills', 'outages']),
  )
  .addOption(
    new Option('--rounds <count>', 'how often a replica is killed and PostgreSQL is restarted twice')
      .argParser(between(1, TOOLS_PER_CAP))
      .default(6)
      .implies({ replicas: 3 })
      .conflicts(['kills', 'outages']),
  )
  .option('--seed <number>', 'picks the moments and the calls', wholeNumber, 1)
  .parse()
  .opts();

const ON_SQLITE = [
  { title: 'SIGKILL', count: kills, faults: { killCount: kills } },
  { title: 'Full disk', count: outages, faults: { causes: Array(outages).fill('disk') } },
  { title: 'Locked database', count: outages, faults: { causes: Array(outages).fill('lock') } },
];
const ON_POSTGRES = [
  {
    title: `SIGKILL of one of ${replicas} replicas and two restarts of PostgreSQL`,
    count: rounds,
    faults: { replicaCount: replicas, rounds },
  },
];
const [trials, play, progressStep] = replicas ? [ON_POSTGRES, runReplicaTrial, 1] : [ON_SQLITE, runTrial, 20];

for (const { title, count, faults } of trials.filter((trial) => trial.count > 0)) {
  const folder = mkdtempSync(join(tmpdir(), 'sallyport-crash-'));
  const startedAtMs = performance.now();
  console.log(`${title}, ${count} times, with seed ${seed}, in ${folder}`);
  const onProgress = (done) => done % progressStep === 0 && console.error(`  ${done} of ${count}`);
  const run = await play({ folder, seed, onProgress, ...faults });
  const problems = check(run);

  for (const [name, value] of Object.entries(figuresOf(run)))
    console.log(`${value.toLocaleString('en').padStart(10)}  ${name}`);
  const seconds = Math.round((performance.now() - startedAtMs) / 1000);
  console.log(
    `${seconds} s on ${availableParallelism()} cores, at a load average of ${loadavg()[0].toFixed(1)}`,
  );
  if (problems.length === 0) {
    console.log('OK    every invariant holds\n');
    rmSync(folder, { recursive: true });
    continue;
  }
  for (const { invariant, problem } of problems.slice(0, SHOWN_PROBLEMS))
    console.log(`FAIL  ${invariant}: ${problem}`);
  writeFileSync(
    join(folder, 'records.jsonl'),
    run.records.map((record) => `${JSON.stringify(record)}\n`).join(''),
  );
  console.log(`${problems.length} problem(s). The evidence is kept in ${folder}\n`);
  process.exitCode = 1;
}
