import type { Objection } from '../../guards/guard.js';
import { prepare } from '../../policy/decide.js';
import type { Call, Facts, PolicyDecision } from '../../policy/decision.js';
import { readNotes, writeNotes } from '../../policy/guards/notes.js';
import type { Policy } from '../../policy/policy.js';
import type { Binding, Charge, Decision } from '../../wire/action.js';
import type { Finding } from '../../wire/finding.js';
import type { JsonObject } from '../../wire/json.js';
import { parseJson } from '../../wire/parse-json.js';
import { expireOverdue } from '../actions.js';
import { chargesFor, usedOf } from '../permits/totals.js';
import type { Ledger } from '../runs/ledger.js';
import type { Turn } from '../turn.js';

/** A verdict whose charges know where they are to be booked. */
export interface Judgement extends PolicyDecision {
  charges: Charge[];
  /** Tells the run's guards that the call was allowed. */
  noteAllowed(how: { byHuman: boolean }): void;
}

type Asked = Pick<Binding, 'actionId' | 'tool' | 'caller' | 'definitionHash' | 'cwd'> & Pick<Call, 'batch'>;

/** `args` is canonical JSON. */
export function callOf({ actionId, tool, caller, definitionHash, cwd, batch }: Asked, args: string): Call {
  return { actionId, tool, caller, args: parseJson(args) as JsonObject | null, definitionHash, cwd, batch };
}

/** A call as it is judged again at approval: only the guards that count something look afresh. */
export function recalled(policy: Policy, call: Call, findings: Finding[] = []): Call {
  const objections = new Map<string, Objection | undefined>();
  for (const { id, name, isMetered, enforcement } of policy.guards.calls) {
    const objection = findings.find(
      (found) =>
        found.guard === name &&
        found.verdict !== 'mutate' &&
        found.enforced === (enforcement !== 'warn_only'),
    );
    if (!isMetered) objections.set(id, objection && { ...objection, asksHuman: objection.verdict === 'ask' });
  }
  return {
    ...call,
    isRewritten: true,
    objections,
    mutations: findings.filter(({ verdict }) => verdict === 'mutate'),
  };
}

/** Does at once what needs no facts, and returns the rest of the decision, for the transaction. */
export function prepareJudge(
  policy: Policy,
  call: Call,
  turnId?: string,
): (turn: Turn, ledger?: Ledger) => Judgement {
  const decide = prepare(policy, call);
  const notes = readNotes(policy.guards, { allowedCall: call });

  return (turn, ledger) => {
    const { transaction } = turn;
    const spender = { tool: call.tool, treeKey: ledger?.treeKey };
    const facts = (): Facts => ({
      usedOf: (limit) => usedOf(transaction, policy, limit, spender),
      runFor: (guardId) => ledger?.factsFor(guardId, turnId),
    });
    let verdict = decide(facts());
    // A permit stops counting at its deadline, and the sweeper may be a moment behind.
    const mayBeStale = verdict.decision !== 'allow' && verdict.caps.length > 0;
    if (mayBeStale && expireOverdue(turn, Number.MAX_SAFE_INTEGER) > 0) verdict = decide(facts());

    const charges = chargesFor(transaction, verdict.draws, spender);
    const noteAllowed: Judgement['noteAllowed'] = (how) =>
      ledger && writeNotes(policy.guards, notes, ledger, { nowMs: transaction.nowMs, ...how });
    return Object.assign(verdict, { charges, noteAllowed });
  };
}

export function decisionOf({ decidedBy, rule, reason, findings, terminatedBy }: PolicyDecision): Decision {
  return {
    decidedBy,
    rule,
    reason,
    findings: findings.length > 0 ? findings : undefined,
    terminate: terminatedBy.length > 0 || undefined,
  };
}
