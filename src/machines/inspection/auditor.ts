import { setTimeout as sleep } from 'node:timers/promises';
import { nextPrunedHead, type PrunedHead, startOf } from '../../store/pruned-heads.js';
import { type ChainFault, type ChainHead, emptyChain, verifyChains } from '../../store/receipt-chain.js';
import type { Store } from '../../store/store.js';
import { writerOf } from '../../store/writers.js';
import type { ChainState } from '../../wire/inspection/receipts.js';

const SLICE_LINKS = 100;
const PAUSE_MS = 4;

interface Progress {
  /** The last link that was found sound. */
  head: ChainHead;
  fault?: ChainFault;
}

/** Verifies each receipt once, in slices between the gate's other work, and only after somebody has asked. */
export class Auditor {
  private readonly chains = new Map<number, Progress>();
  private catchingUp?: Promise<void>;
  private isStopped = false;

  constructor(
    private readonly store: Store,
    private readonly masterKey: Uint8Array,
  ) {}

  /** The first slice is done at once, so a chain that has only grown a little is reported as verified. */
  async report(): Promise<ChainState[]> {
    if (!this.catchingUp) {
      const firstSlice = this.verifySlice();
      this.catchingUp = this.catchUp(firstSlice);
      await firstSlice;
    }
    return Promise.all((await this.progress()).map((progress) => this.stateOf(progress)));
  }

  vouchForPruning(stretch: {
    chain: number;
    beforeMs: number;
    limit: number;
  }): Promise<PrunedHead | undefined> {
    return nextPrunedHead(this.store, this.masterKey, stretch);
  }

  async stop(): Promise<void> {
    this.isStopped = true;
    await this.catchingUp;
  }

  private async progress(): Promise<Progress[]> {
    return (await this.store.chains()).map((chain) => {
      const progress = this.chains.get(chain) ?? { head: emptyChain(chain) };
      this.chains.set(chain, progress);
      return progress;
    });
  }

  private async catchUp(firstSlice: Promise<boolean>): Promise<void> {
    try {
      let isBehind = await firstSlice;
      while (isBehind && !this.isStopped) isBehind = await sleep(PAUSE_MS).then(() => this.verifySlice());
    } catch {
      // The next report goes on from here, and fails in its turn if the store still does.
    }
    this.catchingUp = undefined;
  }

  /** Says whether more is waiting. */
  private async verifySlice(): Promise<boolean> {
    let isBehind = false;
    for (const progress of (await this.progress()).filter(({ fault }) => !fault)) {
      const { chain, sequence: after } = progress.head;
      const links = await this.store.links({ chain, first: 'oldest', after, limit: SLICE_LINKS });
      const start =
        links[0]?.sequence === after + 1 ? undefined : await startOf(this.store, this.masterKey, chain);
      const from = start && start.sequence > after ? start : progress.head;
      const unpruned = links.filter(({ sequence }) => sequence > from.sequence);
      const { heads, faults } = await verifyChains(unpruned, this.masterKey, { from: [from] });
      Object.assign(progress, { head: heads[0], fault: faults[0] });
      isBehind ||= links.length === SLICE_LINKS;
    }
    return isBehind;
  }

  private async stateOf({ head: { chain, sequence: verified }, fault }: Progress): Promise<ChainState> {
    const [last] = await this.store.links({ chain, first: 'newest', limit: 1 });
    const length = last?.sequence ?? 0;
    const { sequence } = await startOf(this.store, this.masterKey, chain);
    const state = {
      chain,
      writer: writerOf(chain),
      length,
      pruned: sequence || undefined,
      head: last?.hash,
      verified: Math.min(verified, length),
    };
    if (fault) return { ...state, broken: { sequence: fault.sequence, problem: fault.message } };
    if (length >= verified) return state;
    const problem = `receipt ${length + 1} of chain ${chain} and all after it were cut off`;
    return { ...state, broken: { sequence: length + 1, problem } };
  }
}
