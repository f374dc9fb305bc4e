import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { get } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Pool } from 'undici';
import { LIMITS } from '../../dist/wire/limits.js';

const CONNECTIONS = 16;
const PHASE_MS = 8000;
const LONGEST_WAIT_MS = 120_000;
const ENV = { SALLYPORT_TOKEN: 'agent', SALLYPORT_OPERATOR_TOKEN: 'operator-of-the-benchmark' };

/** An update names every rule. With these it is large enough to fill the system's socket buffers in seconds. */
const PADDING = Array.from({ length: 500 }, (_, n) => ({ name: `tool_${n}`.padEnd(200, '_') }));
const CONFIG = {
  webhook: { addr: '127.0.0.1:0' },
  operators: [{ name: 'admin', token_env: 'SALLYPORT_OPERATOR_TOKEN' }],
  tool_gate: { enabled: true, tools: [{ name: 'search' }, ...PADDING] },
};

/** A gate's speed and memory before, while and after as many event streams as it takes go unread. */
export async function measureStalledStreams() {
  const folder = mkdtempSync(join(tmpdir(), 'sallyport-bench-'));
  const path = join(folder, 'sallyport.yaml');
  writeFileSync(path, JSON.stringify(CONFIG));
  const gate = fork(new URL('served-gate.js', import.meta.url), [path], {
    env: ENV,
    execArgv: ['--expose-gc'],
  });
  const exited = once(gate, 'exit');
  const reply = async () => (await once(gate, 'message'))[0];
  const look = () => gate.send('look') && reply();
  const url = await reply();
  const agents = new Pool(url, { connections: CONNECTIONS });
  const streams = [];

  async function measure() {
    const timesMs = await keepAsking(agents, PHASE_MS);
    const { stalled, unsentBytes, heapBytes, residentBytes } = await look();
    return {
      stalled,
      'asks/s': Math.round((timesMs.length * 1000) / PHASE_MS),
      'p99 ms': Number(timesMs[Math.floor(0.99 * timesMs.length)].toFixed(1)),
      'unsent MB': megabytes(unsentBytes),
      'heap MB': megabytes(heapBytes),
      'resident MB': megabytes(residentBytes),
    };
  }

  async function askUntilStalled(count) {
    const startMs = performance.now();
    while ((await look()).stalled !== count) {
      if (performance.now() - startMs > LONGEST_WAIT_MS)
        throw new Error(`never had ${count} stalled streams`);
      await keepAsking(agents, 1000);
    }
  }

  try {
    await keepAsking(agents, PHASE_MS);
    const rows = { 'no streams': await measure() };
    while (streams.length < LIMITS.eventStreams) streams.push(await openUnread(url));
    await askUntilStalled(streams.length);
    rows.stalled = await measure();
    rows['still stalled'] = await measure();
    await askUntilStalled(0);
    rows.dropped = await measure();
    return rows;
  } finally {
    for (const stream of streams) stream.destroy();
    await agents.destroy();
    gate.disconnect();
    await exited;
    rmSync(folder, { recursive: true });
  }
}

/** How long each ask took, shortest first. */
async function keepAsking(agents, forMs) {
  const endMs = performance.now() + forMs;
  const headers = { authorization: `Bearer ${ENV.SALLYPORT_TOKEN}` };
  const ask = { method: 'POST', path: '/gate/tool-call', headers, body: '{"tool": "search"}' };
  const timesMs = [];
  async function agent() {
    while (performance.now() < endMs) {
      const startMs = performance.now();
      const { decision, reason } = await (await agents.request(ask)).body.json();
      if (decision !== 'allow') throw new Error(reason);
      timesMs.push(performance.now() - startMs);
    }
  }
  await Promise.all(Array.from({ length: CONNECTIONS }, agent));
  return timesMs.sort((left, right) => left - right);
}

async function openUnread(url) {
  const headers = { authorization: `Bearer ${ENV.SALLYPORT_OPERATOR_TOKEN}` };
  const [response] = await once(get(`${url}/operator/events`, { headers, agent: false }), 'response');
  if (response.statusCode !== 200) throw new Error(`a stream was refused with ${response.statusCode}`);
  return response;
}

function megabytes(bytes) {
  return Number((bytes / 1e6).toFixed(1));
}
