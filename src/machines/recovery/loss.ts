import { type Origin, originOf } from '../../store/backup-mark.js';
import { startOf } from '../../store/pruned-heads.js';
import type { ChainHead } from '../../store/receipt-chain.js';
import type { Store } from '../../store/store.js';
import type { Loss } from './recover.js';

const PAGE = 1000;

/** Nothing, unless `replaced` went on from `origin`: a store that was started afresh knows nothing of the gap. */
export async function lossSince(
  origin: Origin,
  replaced: Store,
  masterKey: Uint8Array,
): Promise<Loss | undefined> {
  const { takenAtMs: untilMs, heads } = await originOf(replaced);
  const loss = { untilMs, receipts: 0, consumed: 0 };
  for (const head of origin.heads) {
    const start = await startOf(replaced, masterKey, head.chain);
    const isPassed = start.sequence >= head.sequence || (await replaced.receiptAt(head))?.hash === head.hash;
    if (!isPassed) return undefined;
    loss.receipts += (heads.find(({ chain }) => chain === head.chain)?.sequence ?? 0) - head.sequence;
    loss.consumed += await countConsumes(replaced, head);
  }
  return loss;
}

async function countConsumes(store: Store, { chain, sequence }: ChainHead): Promise<number> {
  let count = 0;
  for (let after: number | undefined = sequence; after !== undefined; ) {
    const links = await store.links({ chain, first: 'oldest', after, limit: PAGE });
    count += links.filter(({ body }) => body.includes('"decision":"consume"')).length;
    after = links.at(-1)?.sequence;
  }
  return count;
}
