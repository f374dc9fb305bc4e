import { describe, expect, onTestFinished, test } from 'vitest';
import { isWatched } from '../../src/machines/approvals/prompts.js';
import { countAction } from '../../src/machines/counts.js';
import { LIMITS } from '../../src/wire/limits.js';
import { OPERATOR_TOKEN } from '../harness/gate.js';
import { hasPostgres } from '../harness/postgres.js';
import { startPair, startReplica } from './cluster.js';

/** Everything that a console's event stream has said so far. */
async function follow(gate) {
  const closer = new AbortController();
  onTestFinished(() => closer.abort());
  const headers = { authorization: `Bearer ${OPERATOR_TOKEN}` };
  const { body } = await fetch(`${gate.url}/operator/events`, { headers, signal: closer.signal });
  let said = '';
  const write = (text) => {
    said += text;
  };
  body
    ?.pipeThrough(new TextDecoderStream())
    .pipeTo(new WritableStream({ write }))
    .catch(() => {});
  await expect.poll(() => said).toContain('event: update');
  return () => said;
}

const isParked = async (gate) => (await gate.metrics()).includes('sallyport_requests_in_flight 0');

describe.skipIf(!hasPostgres)('across two replicas', () => {
  test('either shows and decides a call, the other hears of it, and it is counted once', async () => {
    const { a, b } = await startPair();
    const said = await follow(a);
    const waiting = a.ask({ tool: 'send', action_id: 'mail', args: { to: 'anna' } });
    expect(await b.prompted()).toMatchObject({ action_id: 'mail', args: { to: 'anna' } });
    await b.approve('mail');
    expect((await waiting).decision).toBe('allow');
    await expect.poll(said).toContain('"event":"approve","count":1');

    const counted = async (gate) => (await gate.metrics()).match(/(?<=decision=")\w+(?=".* 1$)/gm);
    expect([await counted(a), await counted(b)]).toEqual([['ask'], ['approve']]);
  });

  test('a waiter and a console look again when news was lost', async () => {
    const { a, b } = await startPair();
    const said = await follow(a);
    a.link.isDeaf = true;
    const [decided, undecided] = ['anna', 'ben'].map((to) =>
      a.ask({ tool: 'send', action_id: to, args: { to } }),
    );
    await expect.poll(b.pending).toHaveLength(2);
    await expect.poll(() => isParked(a)).toBe(true);
    await b.approve('anna');
    a.reportGap();
    expect((await decided).decision).toBe('allow');
    await expect.poll(said).toContain('"overflowed":true');

    a.link.isDeaf = false;
    await b.deny('ben');
    expect(await undecided).toMatchObject({ status: 200, decision: 'deny' });
  });

  test('a hang-up withdraws a call only when nobody waits for it at any replica', async () => {
    const { a, b } = await startPair();
    async function hangUp(id, meanwhile = async () => {}) {
      const line = new AbortController();
      a.ask({ tool: 'send', action_id: id, args: { id } }, { signal: line.signal }).catch(() => {});
      await expect.poll(async () => (await b.poll(id)).state).toBe('pending');
      await meanwhile();
      line.abort();
      await expect
        .poll(() =>
          b.store
            .read((view) => view.action(id))
            .then((action) => action?.state !== 'pending' || action.waiters === 0),
        )
        .toBe(true);
    }
    await hangUp('alone');
    expect((await b.poll('alone')).rule).toBe('withdrawn');

    let polling: Promise<unknown> | undefined;
    const watched = () => a.store.read((view) => isWatched(view, 'watched'));
    await hangUp('watched', async () => {
      polling = b.poll('watched', { wait: '60s' });
      await expect.poll(watched).toBe(true);
    });
    await a.approve('watched');
    expect(await polling).toMatchObject({ decision: 'allow' });
    expect(await watched()).toBe(false);
  });

  test('the limit on open approvals counts those of all', async () => {
    const { a, b } = await startPair();
    const others = { binding: { tool: 'send' }, askedAtMs: a.now() } as never;
    await a.store.transact((store) => countAction(store, others, 'pending', LIMITS.openApprovals - 1));
    const last = await a.prompt({ to: 'anna' });
    expect((await b.prompt({ to: 'ben' })).rule).toBe('limit.open_approvals');
    await b.deny(last);
    expect((await a.prompt({ to: 'cleo' })).state).toBe('pending');
  });

  test('a console session opens either, and ends on both', async () => {
    const { a, b } = await startPair();
    const balancer = { host: 'gate.test', origin: 'http://gate.test' };
    const opened = await a.request('/operator/session', {
      body: { token: OPERATOR_TOKEN },
      token: null,
      headers: balancer,
    });
    const cookie = String(opened.headers['set-cookie']).split(';')[0];
    const browser = { token: null, headers: { ...balancer, cookie } };
    expect((await b.request('/operator/session', browser)).json.operator).toBe('admin');
    await b.request('/operator/session/end', { method: 'POST', ...browser });
    expect((await a.request('/operator/session', browser)).status).toBe(401);
  });

  test('prompts and permits outlive the start and the stop of any replica, and expire once', async () => {
    const { url, a, b } = await startPair();
    const [kept, forgotten, permit] = [
      await a.prompt({ to: 'anna' }),
      await a.prompt({ to: 'ben' }),
      await a.ask({ tool: 'read' }),
    ];
    await a.stop();
    const c = await startReplica(url);
    expect((await c.status()).replicas).toHaveLength(2);
    expect((await c.approve(kept)).decision).toBe('allow');
    expect((await b.consume(permit)).permit).toBe('execute');

    await Promise.all([b, c].map((gate) => gate.advance(4 * 3_600_000)));
    expect((await b.poll(forgotten)).state).toBe('expired');
    const receipts = (await c.receipts()).filter(({ action_id }) => action_id === forgotten.action_id);
    expect(receipts).toHaveLength(2);
  });
});
