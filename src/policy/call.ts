import type { Enforcement, GuardedCall, Objection } from '../guards/guard.js';
import type { Finding } from '../wire/finding.js';
import type { JsonObject } from '../wire/json.js';
import { parseJson } from '../wire/parse-json.js';

/** A proposed tool call, as far as policy cares. */
export interface Call extends GuardedCall {
  /** The name of the caller token that asks. Absent for the shared token. */
  caller?: string;
  /** The hash of the definition that came with the call. An empty definition has none. */
  definitionHash?: string;
  /** `args` are final, and `mutations` says how they came to be. */
  isRewritten?: boolean;
  mutations?: Finding[];
  /** By guard id, the time that rewriting took. */
  rewriteMs?: Record<string, number>;
  /** By guard id, what is known already and stands in for asking the guard. `undefined` is a pass. */
  objections?: ReadonlyMap<string, Objection | 'failed' | undefined>;
}

/** A call whose arguments are still canonical JSON, in which form it can go to a worker. */
export type ProposedCall = Omit<Call, 'args'> & { args: string };

export function parseCall(proposed: ProposedCall): Call {
  const {
    actionId,
    tool,
    caller,
    definitionHash,
    cwd,
    batch,
    isRewritten,
    mutations,
    rewriteMs,
    objections,
  } = proposed;
  const args = parseJson(proposed.args) as JsonObject | null;
  return {
    actionId,
    tool,
    args,
    caller,
    definitionHash,
    cwd,
    batch,
    isRewritten,
    mutations,
    rewriteMs,
    objections,
  };
}

/** A call as it is decided again at its approval: only the guards that count something look at it afresh. */
export function withEarlierFindings(
  guards: { id: string; name: string; isMetered?: boolean; enforcement: Enforcement }[],
  call: ProposedCall,
  findings: Finding[] = [],
): ProposedCall {
  const objections = new Map<string, Objection | undefined>();
  for (const { id, name, enforcement } of guards.filter(({ isMetered }) => !isMetered)) {
    const found = findings.find(
      ({ guard, verdict, enforced }) =>
        guard === name && verdict !== 'mutate' && enforced === (enforcement !== 'warn_only'),
    );
    objections.set(id, found && { ...found, asksHuman: found.verdict === 'ask' });
  }
  const mutations = findings.filter(({ verdict }) => verdict === 'mutate');
  return { ...call, isRewritten: true, objections, mutations };
}
