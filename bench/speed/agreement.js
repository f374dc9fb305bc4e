import { askOf, MIXES, OTHER_CALLS } from './calls.js';
import { post, withGate, withOpa } from './servers.js';
import { sqlite } from './stores.js';

/** Fails unless OPA and the gate decide alike on every call, and says how many there are. */
export async function checkAgreement() {
  const calls = [...MIXES.spread, ...OTHER_CALLS];
  await withGate(await sqlite.empty(), {}, (gate) =>
    withOpa(async (opa) => {
      for (const [n, call] of calls.entries()) {
        const ask = askOf(call, n, { mode: 'async' });
        const ours = (await post(gate, gate.askPath, ask)).decision;
        const theirs = (await post(opa, opa.askPath, opa.wrap(ask))).result?.decision;
        if (ours !== theirs) throw new Error(`Sallyport says ${ours} and OPA ${theirs} to ${ask}`);
      }
    }),
  );
  return calls.length;
}
