import { once } from 'node:events';
import { describe, expect, test, vi } from 'vitest';
import { startGate } from '../harness/gate.js';
import { askText, head, rawSocket } from './raw-socket.js';

const tools = `
  - name: lookup
  - {name: send_email, require_approval: true}`;
const email = { action_id: 'e-1', tool: 'send_email' };
const PATIENCE = { timeout: 4000, interval: 5 };

/** A gate that counts the commands its server has finished, and lets `after` delay their answers. */
async function watchedGate(after) {
  const finished = [];
  const wrapEngine = (engine) => ({
    ...engine,
    async call(name, ...input) {
      const output = await engine.call(name, ...input);
      finished.push(name);
      await after?.(name, engine);
      return output;
    },
  });
  const gate = await startGate({ tools }, { wrapEngine });
  const count = (name) => finished.filter((other) => other === name).length;
  return { gate, count, reached: (name, times = 1) => vi.waitUntil(() => count(name) >= times, PATIENCE) };
}

function latch() {
  let open = () => {};
  const opened = new Promise((resolve) => (open = resolve));
  return { open, opened };
}

describe('collecting a decision', () => {
  test.each([{ mode: 'async' }, { mode: ' ASYNC ' }, { wait: '20ms' }])(
    '%j is answered 202, and the approval keeps running',
    async (how) => {
      const gate = await startGate({ tools });
      const asked = await gate.ask({ ...email, ...how });
      expect(asked).toMatchObject({
        status: 202,
        decision: 'pending',
        approval_id: 'e-1',
        poll: '/gate/tool-call/e-1',
        expires_at: '2026-09-17T18:00:00Z',
      });
      expect(await gate.poll(asked, { wait: '20ms' })).toMatchObject({ status: 200, decision: 'pending' });
      await gate.approve(asked);
      expect(await gate.poll(asked, { wait: '30s' })).toMatchObject({ status: 200, decision: 'allow' });
    },
  );

  test('one decision answers every held ask and long poll', async () => {
    const { gate, reached } = await watchedGate();
    const held = [gate.ask(email), gate.ask({ ...email, wait: '0' }), gate.ask({ ...email, wait: '9000h' })];
    await reached('poll', 3);
    held.push(gate.poll(email, { wait: '1h' }));
    await reached('poll', 5);
    await gate.approve(email);
    for (const answer of await Promise.all(held))
      expect(answer).toMatchObject({ status: 200, decision: 'allow' });
  });

  test('a decision made before the hold begins is not missed', async () => {
    const { gate } = await watchedGate(
      (name, engine) => name === 'ask' && engine.call('approve', { actionId: 'e-1', operator: 'admin' }),
    );
    expect((await gate.ask(email)).decision).toBe('allow');
  });

  test('a sync ask that nobody answers ends expired', async () => {
    const { gate, reached } = await watchedGate();
    const held = gate.ask(email);
    await reached('poll');
    await gate.advance(4 * 3_600_000);
    expect(await held).toMatchObject({ status: 200, decision: 'deny', state: 'expired', approval_id: 'e-1' });
  });

  test('a long poll is held for 100 s at most', async () => {
    const { gate, reached } = await watchedGate();
    await gate.ask({ ...email, mode: 'async' });
    const timers = vi.spyOn(globalThis, 'setTimeout');
    const polled = gate.poll(email, { wait: '1h' });
    await reached('poll', 2);
    const [timeIsUp] = timers.mock.calls.find(([, delayMs]) => delayMs === 100_000);
    timers.mockRestore();
    timeIsUp();
    expect((await polled).decision).toBe('pending');
  });

  test('a slow body times out, and a hold that is older does not', async () => {
    const { gate, reached } = await watchedGate();
    const held = gate.ask(email);
    await reached('poll');
    expect(gate.server.server).toMatchObject({ requestTimeout: 30_000, timeout: 0 });
    Object.assign(gate.server.server, { headersTimeout: 50, requestTimeout: 50 });
    const slow = await rawSocket(gate);
    slow.socket.write(`${head('POST /gate/tool-call', 100)}{"tool":`);
    expect(await slow.received).toMatch(/^HTTP\/1.1 408/);
    await gate.engine.call('approve', { actionId: 'e-1', operator: 'admin' });
    expect((await held).decision).toBe('allow');
  });
});

describe('hanging up', () => {
  async function askOn(gate, fields) {
    const caller = await rawSocket(gate);
    caller.socket.write(askText({ ...email, ...fields }));
    return caller;
  }

  test('the last sync caller to leave withdraws the ask', async () => {
    const { gate, reached } = await watchedGate();
    const [first, second] = [await askOn(gate), await askOn(gate)];
    await reached('poll', 2);
    await first.hangUp();
    await reached('hangUp');
    expect((await gate.poll(email)).state).toBe('pending');
    await second.hangUp();
    await reached('hangUp', 2);
    expect(await gate.poll(email)).toMatchObject({
      decision: 'deny',
      decided_by: 'caller',
      rule: 'withdrawn',
    });
    expect(await gate.pending()).toEqual([]);
  });

  test('so does one that left before the engine answered', async () => {
    const engineAnswers = latch();
    const { gate, reached } = await watchedGate((name) => name === 'ask' && engineAnswers.opened);
    const caller = await askOn(gate);
    await reached('ask');
    await caller.hangUp();
    engineAnswers.open();
    await reached('hangUp');
    expect((await gate.poll(email)).rule).toBe('withdrawn');
  });

  test('a long poll keeps the ask open', async () => {
    const { gate, reached } = await watchedGate();
    const caller = await askOn(gate);
    await reached('poll');
    const polled = gate.poll(email, { wait: '30s' });
    await reached('poll', 3);
    await caller.hangUp();
    await reached('hangUp');
    await gate.approve(email);
    expect((await polled).decision).toBe('allow');
  });

  test('a bounded hold withdraws nothing', async () => {
    const { gate, reached, count } = await watchedGate();
    const caller = await askOn(gate, { wait: '1h' });
    await reached('poll');
    await caller.hangUp();
    await reached('poll', 2);
    expect([count('hangUp'), (await gate.poll(email)).state]).toEqual([0, 'pending']);
  });
});

describe('shutting down', () => {
  test('held requests are answered as they stand, and idle connections do not delay the end', async () => {
    const { gate, reached } = await watchedGate();
    const held = gate.ask(email);
    await reached('poll');
    const polled = gate.poll(email, { wait: '100s' });
    await reached('poll', 3);
    const [unused, used] = [await rawSocket(gate), await rawSocket(gate)];
    used.socket.write(head('GET /healthz'));
    await once(used.socket, 'data');

    await gate.server.close();
    expect(await held).toMatchObject({ status: 202, decision: 'pending' });
    expect(await polled).toMatchObject({ status: 200, decision: 'pending' });
    expect(await unused.received).toBe('');
    expect((await gate.engine.call('poll', { actionId: 'e-1' })).state).toBe('pending');
  });

  test('a consume under way finishes, and an ask that is still arriving is refused', async () => {
    const engineAnswers = latch();
    const { gate, reached } = await watchedGate((name) => name === 'consume' && engineAnswers.opened);
    const consumed = gate.consume(await gate.ask({ tool: 'lookup' }));
    await reached('consume');
    const late = await rawSocket(gate);
    const text = askText({ tool: 'lookup' });
    late.socket.write(text.slice(0, -1));
    await once(gate.server.server, 'request');

    const closed = gate.server.close();
    await vi.waitUntil(() => !gate.server.server.listening, PATIENCE);
    late.socket.write(text.slice(-1));
    expect(await late.received).toMatch(/^HTTP\/1.1 503.*"decision":"deny".*shutting down/s);
    engineAnswers.open();
    expect((await consumed).permit).toBe('execute');
    await closed;
  });

  test('a request that never arrives in full is cut when the grace is over', async () => {
    const gate = await startGate({ tools, config: 'timeouts: {shutdown_grace: 100ms}' });
    const stuck = await rawSocket(gate);
    stuck.socket.write(head('POST /gate/tool-call', 100));
    await once(gate.server.server, 'request');
    await gate.server.close();
    expect(await stuck.received).toBe('');
  });
});
