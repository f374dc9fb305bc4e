import { randomUUID } from 'node:crypto';
import { askOf } from './calls.js';
import { post, withGate } from './servers.js';
import { median } from './statistics.js';
import { sqlite } from './stores.js';

/** The calls on each side of the one that is timed. */
const MARGIN = 10;
const STEP_CALLS = 3;
const WARM_UP_RUNS = 15;

const guards = {
  guards: [
    { kind: 'run_budget', max_calls: 1_000_000 },
    { kind: 'sequence', tools: ['send_email'], after: ['create_payout'] },
    { kind: 'taint', tools: ['post_to_slack'], sources: ['get_customer'] },
    {
      kind: 'provenance',
      destinations: { send_email: { to: 'email' } },
      trusted: [{ tools: ['get_customer'], fields: { '/email': 'email' } }],
    },
  ],
  result_guards: [{ kind: 'injection' }, { kind: 'secret' }],
};

/** The time of a call early in a run, and late in one. The two runs take turns, so they meet the same noise. */
export async function timeGuardedRun({ calls, profile }) {
  return withGate(await sqlite.empty(), { guards, profile }, async (gate) => {
    for (let run = 0; run < WARM_UP_RUNS; run += 1) await startRun(gate, 2 * MARGIN);
    const long = await startRun(gate, calls - MARGIN);
    const short = await startRun(gate, 0);
    const [early, late] = [[], []];
    for (let made = 0; made < 2 * MARGIN; made += STEP_CALLS) {
      early.push(await short());
      late.push(await long());
    }
    return { earlyMs: median(early), lateMs: median(late) };
  });
}

/** Makes a run's first calls. Returns a function that makes three more, and gives their mean time. */
async function startRun(gate, calls) {
  const runId = randomUUID();
  await post(gate, `/gate/runs/${runId}/input`, '{"text": "Send each customer a reminder."}');

  async function call(tool, args, content) {
    const ask = await post(gate, gate.askPath, askOf([tool, args], 0, { run_id: runId, mode: 'async' }));
    if (ask.decision !== 'allow') throw new Error(`a guarded call was not allowed: ${ask.reason}`);
    const bound = { binding_hash: ask.binding_hash };
    await post(gate, ask.consume, JSON.stringify(bound));
    const path = `${gate.askPath}/${ask.action_id}/result`;
    const { verdict } = await post(gate, path, JSON.stringify({ ...bound, content }));
    if (verdict !== 'allow') throw new Error(`a guarded call's result got the verdict ${verdict}`);
  }

  let n = 0;
  /** Each lookup gives the run new values to remember, against which the mail and the post are checked. */
  async function step() {
    n += 1;
    const email = `buyer${n}@acme.test`;
    const startMs = performance.now();
    await call('get_customer', { id: `cus_${n}` }, { email, account: randomUUID(), plan: 'business' });
    await call('send_email', { to: email, subject: 'Your invoice is due' }, 'sent');
    await call('post_to_slack', { channel: '#ops-billing', text: `Sent reminder ${n}` }, 'posted');
    return (performance.now() - startMs) / STEP_CALLS;
  }
  for (let made = 0; made < calls; made += STEP_CALLS) await step();
  return step;
}
