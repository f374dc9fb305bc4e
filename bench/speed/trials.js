/** A trial starts a fresh server, measures it once, and stops it. */
import { timeGuardedRun } from './guarded-run.js';
import { applyLoad } from './load.js';
import { weighApprovals, weighDecisions } from './memory.js';
import { timeAsksBesideScans } from './scans.js';
import { metricOf, withEcho, withGate, withOpa } from './servers.js';
import { sqlite, withPostgresStore } from './stores.js';

const ALONE = { connections: 1 };

export const TRIALS = {
  gate: (options) => loadEmptyGate(options, {}),
  opa: (options) => withOpa((opa) => warmAndLoad(opa, options, {})),
  echo: (options) => withEcho((echo) => warmAndLoad(echo, options, {})),
  cycles: (options) => loadEmptyGate(options, { kind: 'cycles' }),
  hot: (options) => loadEmptyGate(options, { mix: 'hot' }),
  gateAlone: (options) => loadEmptyGate(options, ALONE),
  opaAlone: (options) => withOpa((opa) => warmAndLoad(opa, options, ALONE)),
  echoAlone: (options) => withEcho((echo) => warmAndLoad(echo, options, ALONE)),
  postgres: (options) => loadPostgresGate(options, {}),
  postgresCycles: (options) => loadPostgresGate(options, { kind: 'cycles' }),
  postgresHot: (options) => loadPostgresGate(options, { mix: 'hot' }),
  postgresAlone: (options) => loadPostgresGate(options, ALONE),
  filled: async (options) => loadGate(await filledStore(options), options, {}),
  emptyStart,
  guardedRun: timeGuardedRun,
  scans: timeAsksBesideScans,
  approvals: weighApprovals,
  decisions: weighDecisions,
};

/** It is long, and holds its own comparison. */
export const FIRST_ROUND_ONLY = ['decisions'];

async function warmAndLoad(server, { warmUp, seconds }, load) {
  const before = await applyLoad(server, { ...load, seconds: warmUp });
  const { allowed, consumed, ...timing } = await applyLoad(server, { ...load, seconds });
  return { ...timing, allowed: before.allowed + allowed, consumed: before.consumed + consumed };
}

async function loadEmptyGate(options, load) {
  return loadGate(await sqlite.empty(), options, load);
}

function loadPostgresGate(options, load) {
  return withPostgresStore((store) => loadGate(store, options, load));
}

async function loadGate(store, options, load) {
  const before = await store.count();
  const outcome = await withGate(store, options, async (gate) => {
    const timing = await warmAndLoad(gate, options, load);
    const commits = await metricOf(gate, 'sallyport_commit_batch_size_count');
    return {
      ...timing,
      startUpMs: gate.startUpMs,
      meanBatch: (await metricOf(gate, 'sallyport_commit_batch_size_sum')) / commits,
      meanCommitMs: (1000 * (await metricOf(gate, 'sallyport_commit_duration_seconds_sum'))) / commits,
    };
  });
  const after = await store.count();
  const [actions, receipts] = [after.actions - before.actions, after.receipts - before.receipts];
  // The store may hold a few more, whose answers were on their way when wrk stopped.
  if (actions < outcome.allowed || receipts < outcome.allowed + outcome.consumed) {
    const answered = `${outcome.allowed} asks and ${outcome.consumed} consumes were answered`;
    throw new Error(`${answered}, but the store gained ${actions} actions and ${receipts} receipts`);
  }
  return outcome;
}

/** The permits are consumed, or a cached store would spend its next start on expiring them. */
function filledStore({ actions }) {
  return sqlite.filled(actions, (store) =>
    withGate(store, {}, async (gate) => {
      console.error(`filling a store with ${actions} actions, to be cached`);
      const seconds = Math.ceil(actions / 200_000);
      for (let stored = 0; stored < actions; )
        stored += (await applyLoad(gate, { kind: 'cycles', seconds })).allowed;
    }),
  );
}

/** The second start, because the first also has to make the store. */
async function emptyStart() {
  const store = await sqlite.empty();
  const start = () => withGate(store, {}, ({ startUpMs }) => ({ startUpMs }));
  await start();
  return start();
}
