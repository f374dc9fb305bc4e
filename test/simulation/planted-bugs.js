/** Mistakes that a change to the gate could make. Each replaces one piece of text in one file under `src`. */
export const BUGS = [
  {
    name: 'a consumed permit can be consumed again',
    file: 'machines/action-machine.ts',
    from: "admit: { guard: 'firstResult',",
    to: "consume: { guard: 'mayConsume', actions: assign({}) }, admit: { guard: 'firstResult',",
  },
  {
    name: 'a consume gives its charge back',
    file: 'machines/actions.ts',
    from: "from === 'allowed' && to !== 'consumed'",
    to: "from === 'allowed'",
  },
  {
    name: 'an approval ignores an overshoot that has grown',
    file: 'machines/commands/approve.ts',
    from: 'overshootGrew(cap, action.context.shownCaps)',
    to: 'false',
  },
  {
    name: 'a child run has a budget of its own',
    file: 'machines/runs/ledger.ts',
    from: 'scope: this.treeKey,',
    to: 'scope: keyOf(this.address),',
  },
  {
    name: "a refund goes to today's total",
    file: 'machines/totals.ts',
    from: '({ ...charge, amount:',
    to: "({ ...charge, day: charge.day === 'run' ? 'run' : new Date(transaction.nowMs).toISOString().slice(0, 10), amount:",
  },
  {
    name: 'a grant is not counted down',
    file: 'machines/grants.ts',
    from: '{ ...grant, used }',
    to: 'grant',
  },
  {
    name: 'an answer is sent before its commit',
    file: 'machines/supervisor.ts',
    from: 'const { committed } = await schedule(write);',
    to: `let early;
      const usual = work;
      work = (turn) => (early = { result: usual(turn) }).result;
      const { committed } = await schedule(write);
      committed.catch(() => {});
      if (early) return early.result;`,
  },
  {
    name: 'an event is sent before its commit',
    file: 'machines/supervisor.ts',
    from: 'const announced =',
    to: 'this.announce(events.splice(0)); const announced =',
  },
  {
    name: 'a restart drops prompts whose arguments were kept',
    file: 'machines/commands/reconcile.ts',
    from: 'if (call) turn',
    to: 'if (call && action.waiters === 0) turn',
  },
  {
    name: 'a reload leaves no receipt',
    file: 'machines/commands/reload.ts',
    from: "recordChange(turn, { decision: 'reload', reason: 'config reloaded', operator: by })",
    to: 'turn',
  },
  {
    name: "the chain's head is cached past a failed commit",
    file: 'store/sqlite/transaction.ts',
    from: 'nextLink(signer, batch.head ?? run(chain.head), facts, nowMs)',
    to: '(chain.last = nextLink(signer, chain.last ?? run(chain.head), facts, nowMs))',
  },
  {
    name: 'a consume ignores freeze and containment',
    file: 'machines/refusals.ts',
    from: 'if (claim.halt) return claim.halt;',
    to: '',
  },
  {
    name: 'an ask that joins is not counted as waiting',
    file: 'machines/settle.ts',
    from: 'return wait(turn, twin);',
    to: 'return accepted(twin);',
  },
];
