import type { Memory, RunFacts } from '../../guards/guard.js';
import type { PolicyDecision } from '../../policy/decision.js';
import type { StoredAction } from '../../store/store.js';
import { LIMITS } from '../../wire/limits.js';
import type { Turn } from '../turn.js';
import { forget, memoryOf } from './memory.js';
import { keyOfRun, keyOfTree, RUNS, type Run, type RunAddress, TREES, type Tree } from './run.js';

/** A run and its tree for the length of one turn. Nothing is stored until `save`. */
export class Ledger {
  readonly run: Run;
  readonly tree: Tree;
  readonly treeKey: string;
  private readonly storedRun: string | undefined;

  /** Returns nothing if the policy has no guard and no run token, because nothing then needs a run's state. */
  static of(turn: Turn, address: RunAddress): Ledger | undefined {
    return address.runId && turn.policy.keepsRuns ? new Ledger(turn, address) : undefined;
  }

  constructor(
    private readonly turn: Turn,
    private readonly address: RunAddress,
  ) {
    const { transaction, policy } = turn;
    const { nowMs } = transaction;
    const { memoryHash } = policy.guards;
    const stored = transaction.get(RUNS, keyOfRun(address));
    this.storedRun = JSON.stringify(stored);
    this.run = stored ?? { lineage: [address.runId], isRooted: false };
    this.treeKey = keyOfTree(address, this.run.lineage);
    this.tree = transaction.get(TREES, this.treeKey) ?? {
      ...{ proposed: [], awaited: [], lost: [], denials: 0 },
      ...{ activeAtMs: nowMs, memoryHash, memoryBytes: 0 },
    };
    const hasIdledOut = nowMs >= this.tree.activeAtMs + policy.runIdleMs;
    // A guard that was added or changed since the start has missed what the run read.
    if (hasIdledOut || this.tree.memoryHash !== memoryHash) forget(transaction, this.treeKey, this.tree);
    Object.assign(this.tree, { activeAtMs: nowMs, memoryHash });
  }

  memoryFor(guardId: string): Memory {
    return memoryOf(this.turn, this.treeKey, this.tree, guardId);
  }

  /** The tools whose results the model may have seen by its turn `turnId`, and the gate has not. */
  unreportedBefore(turnId: string | undefined): string[] {
    const { awaited, lost } = this.tree;
    // Each run numbers its own turns, so an equal id in another run of the tree is another turn.
    const earlier = awaited.filter(
      ({ runId, turn }) => turn === undefined || turn !== turnId || runId !== this.address.runId,
    );
    return [...lost, ...earlier.map(({ tool }) => tool)];
  }

  /** What a guard may know while it judges a call of the model's turn `turnId`. */
  factsFor(guardId: string, turnId: string | undefined): RunFacts {
    const { proposed, denials, isForgotten } = this.tree;
    return {
      nowMs: this.turn.transaction.nowMs,
      wasProposed: (matches) => proposed?.some((tool) => matches(tool)) ?? true,
      unreported: this.unreportedBefore(turnId),
      denials,
      isForgotten: Boolean(isForgotten || this.run.isEnded),
      memory: this.memoryFor(guardId),
    };
  }

  recordAsk({ binding: { tool }, state }: StoredAction, { terminatedBy }: PolicyDecision): void {
    const { proposed } = this.tree;
    this.run.isRooted = true;
    for (const rule of terminatedBy) this.terminate(rule);
    if (state === 'denied') this.tree.denials += 1;
    if (!proposed || proposed.includes(tool)) return;
    this.tree.proposed = proposed.length < LIMITS.runTools ? [...proposed, tool] : null;
  }

  terminate(rule?: string): void {
    const { run } = this;
    run.terminatedBy = run.isTerminated && run.terminatedBy !== rule ? undefined : rule;
    run.isTerminated = true;
  }

  awaitResult(call: Tree['awaited'][number]): void {
    const { tree } = this;
    if (tree.memoryHash === '' || tree.awaited.push(call) <= LIMITS.awaitedResults) return;
    const oldest = tree.awaited.splice(0, 1).map(({ tool }) => tool);
    tree.lost = [...new Set([...tree.lost, ...oldest])];
    if (tree.lost.length > LIMITS.runTools) Object.assign(tree, { lost: [], isForgotten: true });
  }

  receiveResult(actionId: string): void {
    this.tree.awaited = this.tree.awaited.filter((call) => call.actionId !== actionId);
  }

  /** The end of a root erases what its whole tree remembers. Budgets and history stay. */
  end(): void {
    this.run.isEnded = true;
    if (this.run.lineage.length > 1) return;
    this.tree.isEnded = true;
    forget(this.turn.transaction, this.treeKey, this.tree);
  }

  save(): void {
    const { transaction } = this.turn;
    if (JSON.stringify(this.run) !== this.storedRun) transaction.put(RUNS, keyOfRun(this.address), this.run);
    transaction.put(TREES, this.treeKey, this.tree);
  }
}
