import type { Receipt } from '../../wire/receipt.js';
import type { DatedReceipt, ReceiptOrder } from '../store.js';

type Links = Iterator<DatedReceipt, undefined> | AsyncIterator<DatedReceipt, undefined>;

/** Each chain in its own order, and the chains merged by time. */
export async function* mergeChains(chains: Links[], first: ReceiptOrder): AsyncGenerator<Receipt> {
  const rank = (link?: DatedReceipt): number => (link ? link.atMs * (first === 'oldest' ? 1 : -1) : Infinity);
  const cursors = await Promise.all(
    chains.map(async (links) => ({ links, link: (await links.next()).value })),
  );
  for (;;) {
    const next = cursors.reduce((left, right) => (rank(right.link) < rank(left.link) ? right : left));
    if (!next.link) return;
    const { chain, sequence, body, hash, signature } = next.link;
    yield { chain, sequence, body, hash, signature };
    next.link = (await next.links.next()).value;
  }
}
