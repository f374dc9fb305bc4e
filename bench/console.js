import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism, loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { pino } from 'pino';
import { startEngine } from '../dist/machines/engine.js';
import { credentialsOf } from '../dist/policy/config/credentials.js';
import { loadConfig } from '../dist/policy/config/load.js';
import { settingsOf } from '../dist/policy/config/settings.js';
import { createServer } from '../dist/server/server.js';
import { loadMasterKey } from '../dist/store/keys.js';
import { openStore } from '../dist/store/open-store.js';
import { CONFIG, fill } from './console/fill.js';
import { measureStalledStreams } from './console/stalled-streams.js';

const ROUNDS = 30;
const WEEK_MS = 7 * 86_400_000;
const ENV = {
  SALLYPORT_TOKEN: 'agent-of-the-benchmark',
  SALLYPORT_OPERATOR_TOKEN: 'operator-of-the-benchmark',
};
const REQUESTS = [
  ['pending?limit=50'],
  ['actions'],
  ['actions?state=pending'],
  ['actions?tool=never_called'],
  ['actions/past-1/history'],
  ['counts'],
  ['status'],
  ['trend?window=1h'],
  ['trend?window=7d'],
  ['runs'],
  ['runs/run-1'],
  ['receipts'],
  ['receipts?q=never-written'],
  ['tools'],
  ['try', '{"tool": "refund", "args": {"amount": 20}}'],
  ['chain'],
];

const { values: flags } = parseArgs({
  options: {
    past: { type: 'string', default: '100000' },
    pending: { type: 'string', default: '1000' },
    keep: { type: 'string' },
  },
});
const folder = flags.keep ?? mkdtempSync(join(tmpdir(), 'sallyport-bench-'));
mkdirSync(folder, { recursive: true });
writeFileSync(join(folder, 'sallyport.yaml'), CONFIG, { flag: 'wx' });

const { config } = loadConfig(join(folder, 'sallyport.yaml'));
const settings = settingsOf(config);
const masterKey = loadMasterKey(settings.statePath, {}, { create: true });
let lagMs = WEEK_MS;
const clock = () => Date.now() - lagMs;
const store = await openStore({ location: { path: settings.statePath }, masterKey, role: 'server', clock });
const engine = await startEngine({ config, store, masterKey });
const credentials = credentialsOf(config, ENV);
const server = createServer({
  engine,
  settings,
  credentials,
  grantSeed: masterKey,
  logger: pino({ level: 'error' }),
});

/** From the request to the last byte of its answer. Engine and server share a thread, so this bounds the engine's part. */
async function time(path, body) {
  const headers = { authorization: `Bearer ${ENV.SALLYPORT_OPERATOR_TOKEN}` };
  const startMs = performance.now();
  const response = await server.inject({
    method: body ? 'POST' : 'GET',
    url: `/operator/${path}`,
    headers,
    body,
  });
  if (response.statusCode !== 200) throw new Error(`${path}: ${response.body}`);
  return performance.now() - startMs;
}

try {
  const beforeBatch = (share) => {
    lagMs = Math.round(WEEK_MS * (1 - share));
  };
  await fill(engine, { past: Number(flags.past), pending: Number(flags.pending), beforeBatch });
  while (await engine.call('sweep'));
  console.log((await engine.call('counts')).states);

  const rows = {};
  for (const [path, body] of REQUESTS) {
    const timesMs = [];
    for (let round = 0; round < ROUNDS; round += 1) timesMs.push(await time(path, body));
    timesMs.sort((left, right) => left - right);
    const at = (share) => Number(timesMs[Math.floor(share * ROUNDS)].toFixed(1));
    rows[path] = { 'median ms': at(0.5), 'p90 ms': at(0.9) };
  }
  console.table(rows);
} finally {
  await server.close();
  await engine.close();
  if (!flags.keep) rmSync(folder, { recursive: true });
}

console.table(await measureStalledStreams());
console.log(`${availableParallelism()} cores, load ${loadavg()[0].toFixed(1)}, Node ${process.version}`);
