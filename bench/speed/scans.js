import { askOf } from './calls.js';
import { applyLoad } from './load.js';
import { post, withGate } from './servers.js';
import { median } from './statistics.js';
import { sqlite } from './stores.js';

const RESULT_BYTES = 4_000_000;
const QUIET_SCANS = 3;
const guards = { result_guards: [{ kind: 'injection' }, { kind: 'hidden_instruction' }, { kind: 'secret' }] };

/** The time of one large result on an idle gate, and the slowest small ask while such results keep coming. */
export async function timeAsksBesideScans({ warmUp, seconds, profile }) {
  const content = Buffer.from(JSON.stringify(ordersText()));
  return withGate(await sqlite.empty(), { guards, profile }, async (gate) => {
    async function scan() {
      const ask = await post(gate, gate.askPath, askOf(['get_customer', { id: 'cus_1' }], 0));
      const bound = `{"binding_hash":"${ask.binding_hash}"`;
      await post(gate, ask.consume, `${bound}}`);
      const body = Buffer.concat([Buffer.from(`${bound},"content":`), content, Buffer.from('}')]);
      const startMs = performance.now();
      await post(gate, `${gate.askPath}/${ask.action_id}/result`, body);
      return performance.now() - startMs;
    }

    await applyLoad(gate, { seconds: warmUp });
    const quiet = [];
    while (quiet.length < QUIET_SCANS) quiet.push(await scan());
    let isOver = false;
    const asking = applyLoad(gate, { seconds, connections: 1 }).finally(() => (isOver = true));
    const streaming = (async () => {
      while (!isOver) await scan();
    })();
    const [{ slowestMs, p99Ms }] = await Promise.all([asking, streaming]);
    return { scanMs: median(quiet), slowestMs, p99Ms };
  });
}

/** Lines of an export, no two alike. */
function ordersText() {
  let text = '';
  for (let n = 0; text.length < RESULT_BYTES; n += 1)
    text += `Order ${n} for buyer${n}@acme.test was shipped on day ${n % 365}, and the customer was told so.\n`;
  return text;
}
