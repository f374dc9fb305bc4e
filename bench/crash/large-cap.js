import { LARGE_CAP } from './policy.js';

const AGENTS = 16;
const REFUSALS_WANTED = 2 * AGENTS;

/** Agents that do nothing but draw on the cap of `tool`, and send each consume twice at once, to two gates. */
export function largeCap(client, tool) {
  const tally = { asked: 0, allowed: 0, refused: 0 };

  async function call() {
    const id = `${tool}-${tally.asked++}`;
    const { state, rule, binding_hash } = await client.insist('ask', id, {
      action_id: id,
      tool,
      args: { id },
    });
    if (rule === 'max_calls_per_day') tally.refused += 1;
    if (state !== 'allowed') return;
    tally.allowed += 1;
    const consume = () =>
      client.insist('consume', id, { binding_hash }, (answer) => answer.rule !== 'freeze');
    await Promise.all([consume(), consume()]);
  }

  /** Goes on until `count` calls have been allowed, or the cap has refused many. The default is far past it. */
  function drawUntil(count = 2 * LARGE_CAP) {
    async function agent() {
      while (tally.allowed < count && tally.refused < REFUSALS_WANTED) await call();
    }
    return Promise.all(Array.from({ length: AGENTS }, agent));
  }

  return { drawUntil };
}
