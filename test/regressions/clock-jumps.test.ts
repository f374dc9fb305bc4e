import { createHmac } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { builtGate, DAY_MS, HOUR_MS, MINUTE_MS, TOKENS } from '../harness/built-gate.js';

const tools = [
  { name: 'read' },
  { name: 'pay', on_mismatch: 'deny', args: { amount: { max_per_day: 100 } } },
  { name: 'send', require_approval: true, allow_grants: true },
];
const pay = (amount: number, action_id?: string) => ({ tool: 'pay', args: { amount }, action_id });
const grantFor = (gate, duration: string) =>
  gate.request('/operator/grants', { body: { tool: 'send', duration } });

test('a restore knows every consumed id, though the clock was set back after they ran', async () => {
  const gate = await builtGate({ tools });
  await gate.cli('backup', 'copy.db');
  const calls = Array.from({ length: 20 }, (_, n) => ({ tool: 'read', action_id: `read-${n}` }));
  for (const call of calls) await gate.spend(call);
  gate.moveClock(-2 * HOUR_MS);
  await gate.spend({ tool: 'read', action_id: 'dated-early' });
  gate.moveClock(2 * HOUR_MS);
  await gate.stop();

  expect(await gate.cli('restore', 'copy.db')).toMatchObject({ code: 0 });
  await gate.cli('gate', 'unfreeze');
  await gate.start();
  for (const call of [...calls, { tool: 'read', action_id: 'dated-early' }])
    expect(await gate.ask(call)).toMatchObject({ decision: 'deny', rule: 'restored' });
});

test('a start with the clock a year ahead prunes nothing and revives no signature', async () => {
  const gate = await builtGate({ tools }, { state: { retention: '90d' } });
  const signed = (body: string, atMs = gate.now()) => {
    const seconds = Math.floor(atMs / 1000);
    const mac = createHmac('sha256', TOKENS.SALLYPORT_TOKEN).update(`${seconds}.${body}`).digest('hex');
    return () =>
      gate.request('/gate/tool-call', {
        body,
        headers: { 'x-draftcat-signature': `t=${seconds},v1=${mac}` },
      });
  };
  const replay = signed('{"tool": "read"}');
  expect(await replay()).toMatchObject({ status: 200 });
  await gate.spend(pay(100, 'paid'));

  for (let round = 0; round < 2; round += 1) {
    await gate.stop();
    gate.moveClock(365 * DAY_MS);
    await gate.start();
    // The first pass of retention begins a second after the start.
    await sleep(2500);
    await gate.stop();
    gate.moveClock(-365 * DAY_MS);
    await gate.start();
  }

  expect(await gate.ask(pay(100, 'paid'))).toMatchObject({ state: 'consumed' });
  expect(await gate.ask(pay(1))).toMatchObject({ decision: 'deny', rule: 'max_per_day.amount' });
  expect(await replay()).toMatchObject({ status: 401 });
  expect(await signed('{"tool": "read"}')()).toMatchObject({ status: 200 });

  // The signature's record is rightly erased now, and the clock then comes back to its time.
  gate.moveClock(30 * MINUTE_MS);
  await sleep(1500);
  gate.moveClock(-30 * MINUTE_MS);
  expect(await replay()).toMatchObject({ status: 401, text: expect.stringContaining('used before') });
});

test.for([
  ['was 30 days ahead when they began', 30 * DAY_MS, -30 * DAY_MS],
  ['is set back by 30 days', 0, -30 * DAY_MS],
] as const)('a grant, a permit and a prompt keep their length if the clock %s', async ([, before, after]) => {
  const gate = await builtGate({ tools }, { timeouts: { operator_approval: '5m' } });
  gate.moveClock(before);
  const [permit, prompt] = [await gate.ask({ tool: 'read' }), await gate.ask({ tool: 'send' })];
  await grantFor(gate, '1m');
  gate.moveClock(after);

  const [grant] = (await gate.request('/operator/grants')).json.grants;
  expect(Date.parse(grant.expires_at) - gate.now()).toBeLessThan(MINUTE_MS + 10_000);
  expect(await gate.ask({ tool: 'send', args: { n: 1 } })).toMatchObject({ decided_by: 'grant' });
  gate.moveClock(2 * MINUTE_MS);
  expect(await gate.ask({ tool: 'send', args: { n: 2 } })).toMatchObject({ state: 'pending' });
  expect(await gate.poll(prompt)).toMatchObject({ state: 'pending' });

  const waiting = gate.poll(prompt, { wait: '60s' });
  gate.moveClock(4 * MINUTE_MS);
  expect(await waiting).toMatchObject({ state: 'expired' });
  expect(await gate.consume(permit)).toMatchObject({ state: 'expired' });
});

test('a cap holds when the clock is set back past midnight after a break, and when it is then corrected', async () => {
  const gate = await builtGate({ repeat_window: '0', tools });
  await gate.ask({ tool: 'read' });
  gate.moveClock(2 * DAY_MS);
  await gate.spend(pay(60));
  gate.moveClock(-13 * HOUR_MS);
  expect(await gate.ask(pay(41))).toMatchObject({ decision: 'deny' });
  await gate.spend(pay(40));
  gate.moveClock(13 * HOUR_MS);
  expect(await gate.ask(pay(1))).toMatchObject({ decision: 'deny' });
  gate.moveClock(DAY_MS);
  await gate.spend(pay(100));
});

test('a clock that is set back and then corrected ends nothing, and reopens no earlier day', async () => {
  const gate = await builtGate({ tools });
  const prompt = await gate.ask({ tool: 'send' });
  await grantFor(gate, '1h');
  await gate.spend(pay(100));
  gate.moveClock(-3 * DAY_MS);
  expect(await gate.ask(pay(1))).toMatchObject({ decision: 'deny' });
  gate.moveClock(3 * DAY_MS);
  expect(await gate.ask({ tool: 'send', args: { n: 1 } })).toMatchObject({ decided_by: 'grant' });
  expect(await gate.approve(prompt)).toMatchObject({ state: 'allowed' });
  expect(await gate.ask(pay(2))).toMatchObject({ decision: 'deny' });
});
