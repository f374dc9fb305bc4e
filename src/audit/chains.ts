/** Checks whole chains of receipts, and tells pruning and restores apart from tampering. */
import type { KeyedStore } from '../operator/store.js';
import { type ChainFault, type ChainReport, verifyChains } from '../store/receipts/chain.js';
import type { Checkpoint } from '../store/receipts/checkpoint.js';
import { type PrunedHead, prunedHeadsOf } from '../store/receipts/pruned-heads.js';
import type { Receipt, ReceiptBody } from '../wire/receipt.js';
import { bodyOf } from './ledger.js';

export interface ChainCheck extends ChainReport {
  pruned: PrunedHead[];
}

export async function verifyStore(opened: KeyedStore, checkpoint?: Checkpoint): Promise<ChainCheck> {
  const { store, masterKey } = opened;
  const readPruned = (): Promise<PrunedHead[]> => store.read((view) => prunedHeadsOf(view, masterKey));
  const check = await checkChains(store.receipts(), masterKey, await readPruned(), checkpoint);
  // A running gate may prune receipts before the check reaches them, and the check then starts again.
  const prunedNow = await readPruned();
  const wasOvertaken = check.faults.some(
    ({ kind, chain, sequence }) =>
      kind === 'removed' && prunedNow.some((head) => head.chain === chain && head.sequence >= sequence),
  );
  const hasMoved = JSON.stringify(prunedNow) !== JSON.stringify(check.pruned);
  if (wasOvertaken && hasMoved) return verifyStore(opened, checkpoint);

  const emptied = check.pruned.filter(
    ({ chain, sequence }) =>
      !check.faults.some((fault) => fault.chain === chain) &&
      check.heads.some((head) => head.chain === chain && head.sequence === sequence),
  );
  // Retention always leaves a chain's last receipt, so a chain that ends at its pruned head was cut off.
  for (const { chain, sequence } of emptied) {
    const message = `receipt ${sequence + 1} of chain ${chain} and all after it were cut off`;
    check.faults.push({ chain, sequence: sequence + 1, kind: 'cut_off', message });
  }
  return check;
}

export async function checkChains(
  receipts: AsyncIterable<Receipt>,
  masterKey: Uint8Array | undefined,
  pruned: PrunedHead[],
  checkpoint?: Checkpoint,
): Promise<ChainCheck> {
  const restores: Receipt[] = [];
  async function* noting(): AsyncGenerator<Receipt> {
    for await (const receipt of receipts) {
      if (receipt.body.includes('"decision":"restore"')) restores.push(receipt);
      yield receipt;
    }
  }
  const from = pruned.map(({ chain, sequence, hash }) => ({ chain, sequence, hash }));
  const report = await verifyChains(noting(), masterKey, { from, through: checkpoint?.heads });
  if (!masterKey || !checkpoint) return { ...report, pruned };

  const isSound = ({ chain, sequence }: Receipt): boolean =>
    report.faults.every(
      (fault) =>
        fault.chain !== chain ||
        fault.sequence > sequence ||
        (fault.sequence === sequence && fault.kind === 'rewritten'),
    );
  const since = restores
    .filter(isSound)
    .map(bodyOf)
    .filter(({ decided_at }) => decided_at >= checkpoint.created_at);
  return { ...report, pruned, faults: report.faults.map((fault) => explained(fault, checkpoint, since)) };
}

/** Names the restore behind a fault. A restored chain goes on from the backup's head, which looks like tampering. */
function explained(fault: ChainFault, checkpoint: Checkpoint, restores: ReceiptBody[]): ChainFault {
  const { chain, kind } = fault;
  const reach = checkpoint.heads.find((head) => head.chain === chain)?.sequence ?? 0;
  // A replica may have begun its chain after the backup, which then kept none of it.
  const keptBy = (restore: ReceiptBody): number =>
    restore.resumed_after?.find((place) => place.chain === chain)?.sequence ?? 0;
  const restore = restores.find((each) => keptBy(each) < reach);
  if (!restore || (kind !== 'cut_off' && kind !== 'rewritten')) return fault;
  const sequence = keptBy(restore) + 1;
  // A chain that ends before the backup's head has lost more than the restore took.
  if (fault.sequence < sequence) return fault;
  const message =
    `receipt ${sequence} of chain ${chain} and all after it were cut off at ${restore.decided_at}, by a ` +
    `restore of the store as of ${restore.lost_from}: the checkpoint reaches receipt ${reach}`;
  return { chain, sequence, kind: 'restored', message };
}

/** Lists the chains on which a checkpoint says nothing any more, since all that it covers has been pruned. */
export function outdatedChains({ heads }: Checkpoint, pruned: PrunedHead[]): number[] {
  return heads
    .filter((pin) => pruned.some(({ chain, sequence }) => chain === pin.chain && sequence > pin.sequence))
    .map(({ chain }) => chain);
}
