import { askOf } from './calls.js';
import { applyLoad } from './load.js';
import { metricOf, post, withGate } from './servers.js';
import { median } from './statistics.js';
import { sqlite } from './stores.js';

const CONNECTIONS = 64;
const FEWEST_SAMPLES = 4;
const CANCELLATION = [
  'cancel_subscription',
  { id: 'sub_<n>', note: 'The customer asked for it. '.repeat(20) },
];

const residentMb = async (gate) => (await metricOf(gate, 'process_resident_memory_bytes')) / 1e6;

export async function weighApprovals({ approvals, profile }) {
  return withGate(await sqlite.empty(), { profile }, async (gate) => {
    let asked = 0;
    async function keepAsking() {
      while (asked < approvals) {
        asked += 1;
        await post(gate, gate.askPath, askOf(CANCELLATION, asked, { mode: 'async' }));
      }
    }
    await Promise.all(Array.from({ length: CONNECTIONS }, keepAsking));
    const open = await metricOf(gate, 'sallyport_open_approvals');
    if (open !== approvals) throw new Error(`${open} approvals are open, not ${approvals}`);
    return { mb: await residentMb(gate) };
  });
}

/** The first quarter is left out, because the heap and the store's cache are still growing to their size. */
export async function weighDecisions({ actions, profile }) {
  return withGate(await sqlite.empty(), { profile }, async (gate) => {
    const samplesMb = [];
    let decided = 0;
    while (decided < actions || samplesMb.length < FEWEST_SAMPLES) {
      decided += (await applyLoad(gate, { seconds: 1 })).allowed;
      samplesMb.push(await residentMb(gate));
    }
    const quarter = Math.floor(samplesMb.length / 4);
    const earlyMb = median(samplesMb.slice(quarter, 2 * quarter));
    return { earlyMb, lateMb: median(samplesMb.slice(-quarter)), decided, samplesMb };
  });
}
