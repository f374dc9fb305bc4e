import { readFileSync } from 'node:fs';
import Database from 'better-sqlite3';
import { expect, test } from 'vitest';
import { AGENT_TOKEN, OPERATOR_TOKEN, startGate } from '../harness/gate.js';

const SCRAPER = 'scraper-token-for-tests';
const config = 'metrics: {token_env: METRICS_TOKEN}';
const tools = `
  - match: "get_*"
  - {name: refund, on_mismatch: deny, other_args: deny, args: {amount: {max: 100}}}
  - {name: send_email, require_approval: true, allow_grants: true}`;

async function setUp(token = SCRAPER) {
  const gate = await startGate({ tools, config }, { env: { METRICS_TOKEN: token } });
  const scrape = async () => (await gate.request('/metrics', { token })).text.split('\n');
  return { gate, scrape };
}

test('decisions are counted under the names in the config, never under words that an agent chose', async () => {
  const { gate, scrape } = await setUp();
  for (const tool of ['get_zebra', 'get_zebra_too', 'zebra']) await gate.ask({ tool, agent: 'zebra' });
  await gate.ask({ tool: 'refund', args: { amount: 500 } });
  await gate.ask({ tool: 'refund', args: { amount: 5, zebra: 1 } });
  await gate.approve(await gate.ask({ tool: 'send_email', mode: 'async' }));
  await gate.request('/operator/grants', { body: { tool: 'send_email', duration: '1h' } });
  await gate.ask({ tool: 'send_email', args: { to: 'zebra' } });
  await gate.poll('zebra');

  const lines = await scrape();
  expect(lines.filter((line) => line.startsWith('sallyport_decisions_total'))).toEqual([
    'sallyport_decisions_total{tool="get_*",decision="allow",rule="listed"} 2',
    'sallyport_decisions_total{tool="",decision="deny",rule="not listed"} 1',
    'sallyport_decisions_total{tool="refund",decision="deny",rule="args.amount"} 1',
    'sallyport_decisions_total{tool="refund",decision="deny",rule="other_args"} 1',
    'sallyport_decisions_total{tool="send_email",decision="ask",rule=""} 1',
    'sallyport_decisions_total{tool="send_email",decision="approve",rule=""} 1',
    'sallyport_decisions_total{tool="send_email",decision="allow",rule="grant"} 1',
  ]);
  expect(lines).toContain('sallyport_request_duration_seconds_count{route="ask"} 7');
  expect(lines).toContain('sallyport_request_errors_total{status="404"} 1');
  expect(lines.join()).not.toContain('zebra');
});

test('a scrape shows open approvals, queues, commits, memory and the freeze', async () => {
  const { gate, scrape } = await setUp();
  await gate.ask({ tool: 'send_email', mode: 'async' });
  const lines = await scrape();
  expect(lines).toEqual(
    expect.arrayContaining([
      'sallyport_open_approvals 1',
      'sallyport_frozen 0',
      'sallyport_queue_depth{tool="refund"} 0',
      'sallyport_requests_in_flight 0',
      expect.stringMatching(/^sallyport_commit_duration_seconds_count [1-9]/),
      expect.stringMatching(/^sallyport_commit_batch_size_sum [1-9]/),
      expect.stringMatching(/^process_resident_memory_bytes [1-9]/),
    ]),
  );
  await gate.request('/operator/freeze', { body: {} });
  expect(await scrape()).toContain('sallyport_frozen 1');
});

test('the manual names every metric, and no other', async () => {
  const { scrape } = await setUp();
  const served = (await scrape()).flatMap((line) => /^# TYPE (\w+)/.exec(line)?.[1] ?? []);
  const named = readFileSync('docs/monitoring.md', 'utf8').match(/\b(sallyport|process)_\w+/g);
  expect(new Set(named.map((name) => name.replace(/_bucket$/, '')))).toEqual(new Set(served));
});

test('a decision that was not committed is not counted', async () => {
  const { gate, scrape } = await setUp();
  const other = new Database(gate.statePath);
  other.exec("CREATE TRIGGER broken BEFORE INSERT ON counters BEGIN SELECT RAISE(ABORT, 'broken'); END");
  other.close();
  expect(await gate.ask({ tool: 'get_user' })).toMatchObject({ status: 503 });
  const lines = await scrape();
  expect(lines).toContain('sallyport_commit_failures_total 1');
  expect(lines.join()).not.toContain('decision="allow"');
});

test("the metrics take the scraper's token or an operator's, and the scraper's opens nothing else", async () => {
  const { gate } = await setUp();
  const statuses = [];
  for (const token of [SCRAPER, OPERATOR_TOKEN, AGENT_TOKEN, 'wrong', null])
    statuses.push((await gate.request('/metrics', { token })).status);
  expect(statuses).toEqual([200, 200, 403, 401, 401]);

  const asked = await gate.ask({ tool: 'send_email', mode: 'async' });
  const refused = { status: 403, error: expect.stringContaining('can only read /metrics') };
  expect(await gate.approve(asked, {}, { token: SCRAPER })).toMatchObject(refused);
  expect(await gate.ask({ tool: 'get_user' }, { token: SCRAPER })).toMatchObject(refused);
  const signIn = { body: { token: SCRAPER }, token: null, headers: { origin: gate.url } };
  expect((await gate.request('/operator/session', signIn)).status).toBe(403);
});

test.each([
  [OPERATOR_TOKEN, 'so a scraper could approve'],
  [AGENT_TOKEN, 'so a scraper could do more than read'],
  ['', 'METRICS_TOKEN is not set'],
])("the gate does not start when the scraper's token is %j", async (token, cause) => {
  await expect(setUp(token)).rejects.toThrow(cause);
});
