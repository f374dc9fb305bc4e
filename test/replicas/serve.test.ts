import { expect, onTestFinished, test } from 'vitest';
import { sallyport, serve, tempFolder } from '../harness/cli.js';
import { AGENT_TOKEN, OPERATOR_TOKEN } from '../harness/gate.js';
import { gateClient } from '../harness/gate-client.js';
import { hasPostgres, PASSWORD, startPostgres } from '../harness/postgres.js';
import { MASTER_KEY, STATE } from './cluster.js';

const CONFIG = `${STATE}
operators: [{name: admin, token_env: SALLYPORT_OPERATOR_TOKEN}]
tool_gate: {tools: [{name: read}, {name: send, risk: high}]}`;
/** Ahead by more than the approval window, so that any deadline judged by this clock has passed. */
const WRONG_CLOCK = { NODE_OPTIONS: '--import=data:text/javascript,Date.now=(now=>()=>now()+9e7)(Date.now)' };

test.skipIf(!hasPostgres)(
  'two servers outlast a crash of the database, and then of one of them',
  async () => {
    const postgres = await startPostgres();
    onTestFinished(postgres.remove);
    const env = {
      DATABASE_URL: postgres.url,
      SALLYPORT_MASTER_KEY: MASTER_KEY,
      SALLYPORT_TOKEN: AGENT_TOKEN,
      SALLYPORT_OPERATOR_TOKEN: OPERATOR_TOKEN,
    };
    async function start(variables = {}) {
      const server = await serve(tempFolder({ 'sallyport.yaml': CONFIG }), { env: { ...env, ...variables } });
      const tokens = { agentToken: AGENT_TOKEN, operatorToken: OPERATOR_TOKEN };
      const client = gateClient(() => ({ url: server.url, ...tokens }));
      return { ...server, ...client, readiness: async () => (await client.request('/readyz')).status };
    }
    const [a, b] = await Promise.all([start(WRONG_CLOCK), start()]);
    const stranger = await sallyport(['serve'], {
      cwd: tempFolder({ 'sallyport.yaml': `${CONFIG}\nwebhook: {addr: "127.0.0.1:0"}` }),
      env: { ...env, SALLYPORT_MASTER_KEY: 'cd'.repeat(32) },
    });
    expect(stranger).toMatchObject({ code: 1, stderr: expect.stringContaining('SALLYPORT_MASTER_KEY') });

    const waiting = a.ask({ tool: 'send', action_id: 'held', args: { to: 'anna' } });
    await expect.poll(b.pending).toHaveLength(1);
    await postgres.stop('immediate');
    for (const gate of [a, b]) {
      expect(await gate.ask({ tool: 'read' })).toMatchObject({
        status: 503,
        decision: 'deny',
        retryable: true,
      });
      expect(await gate.readiness()).toBe(503);
      expect((await gate.request('/healthz')).status).toBe(200);
    }
    await postgres.start();
    await expect.poll(() => Promise.all([a.readiness(), b.readiness()])).toEqual([200, 200]);
    await b.approve('held');
    expect((await waiting).decision).toBe('allow');

    const orphan = await a.ask({ tool: 'send', args: { to: 'ben' }, mode: 'async' });
    await a.kill('SIGKILL');
    await b.approve(orphan);
    expect((await b.consume(orphan)).permit).toBe('execute');

    expect((await b.kill()).code).toBe(0);
    const log = a.output() + b.output();
    expect(log.split('\n').filter((line) => line.includes('held') && line.includes('approve'))).toHaveLength(
      1,
    );
    expect(log + stranger.stderr).not.toContain(PASSWORD);
  },
);
