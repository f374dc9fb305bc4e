import { Command } from 'commander';
import { billingAgent, say } from '../../demo/billing.js';
import { LIVE_POLICY, playLive } from '../../demo/live.js';
import type { TemporaryGate } from '../../demo/stage.js';
import { listPending, sendDecision } from '../../operator/client.js';
import { withTemporaryGate } from '../demo/temporary-gate.js';
import { print } from '../print.js';
import { nextStopSignal } from '../stop-signal.js';

const POLICY = `tool_gate:
  tools:
    - name: refund
      on_mismatch: deny
      args:
        amount: {min: 0, review_above: 100, max_per_day: 1000}`;

export function demoCommand(): Command {
  return new Command('demo')
    .description('watch a scripted billing agent meet a real gate')
    .option('--console', 'keep several agents calling until Ctrl-C, and watch them in the browser')
    .action(demo);
}

function demo(options: { console?: boolean }): Promise<void> {
  if (!options.console) return withTemporaryGate(POLICY, play);
  const stopped = nextStopSignal();
  return withTemporaryGate(LIVE_POLICY, (gate) => playLive(gate, stopped));
}

async function play(gate: TemporaryGate): Promise<void> {
  const agent = billingAgent(gate);
  print(`A real gate is running at ${gate.url}, with this policy:\n`);
  print(POLICY.replace(/^/gm, '   '));

  print('\n1. A small refund fits the rule.');
  const small = await agent.ask('refund', { customer: 'acme', amount: 40 });
  await agent.run(small);

  print('\n2. A retry loop presents the same permit again.');
  await agent.run(small);

  print('\n3. The agent reaches for a tool that the policy does not list.');
  await agent.ask('delete_customer', { customer: 'acme' });

  print('\n4. A large refund waits for a human. Here the script plays that part too.');
  const large = await agent.ask('refund', { customer: 'globex', amount: 900 });
  await approveAll(gate);
  await agent.run(await agent.collect(large));

  print("\n5. Another small refund would take the day's total past its cap.");
  await agent.ask('refund', { customer: 'initech', amount: 75 });

  print(`\nThe tool ran ${agent.executions()} times, once for each permit.`);
  print('To gate your own agent:  sallyport init, then sallyport serve');
}

async function approveAll({ url, operatorToken }: TemporaryGate): Promise<void> {
  const access = { url, token: operatorToken };
  for (const { action_id: actionId, revision, totals } of await listPending(access)) {
    say('human', `sees ${totals.join('; ')}, and approves`);
    await sendDecision(access, { verb: 'approve', actionId, revision });
  }
}
