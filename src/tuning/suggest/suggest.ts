import { type LoadedConfig, loadConfig } from '../../policy/config/load.js';
import { compilePolicy, type Policy } from '../../policy/policy.js';
import { SallyportError } from '../../wire/errors.js';
import type { PastCall } from '../replay/history.js';
import { replayHistory } from '../replay/replay-history.js';
import { forHistory } from '../replay/replayable.js';
import type { Decision } from '../replay/summary.js';
import { applyEdits, type Edit } from './edits.js';
import { flawOf, type Proof, proofOf, reachOf, wasAccepted } from './proof.js';
import type { Evidence, Proposal } from './proposals.js';
import { replaceApproval, widenConstraints } from './proposals.js';

type Named = Pick<Proposal, 'tool' | 'change'>;

export interface Suggestions {
  /** Under the present policy. */
  prompts: number;
  /** `also` names the rules that share the edited list. */
  suggestions: (Named & Proof & { also: string[] })[];
  withheld: (Named & { why: string })[];
  together: Proof;
  /** The config with every suggestion made. */
  text: string;
}

interface Proved {
  text: string;
  proof: Proof;
  also: string[];
}

interface Inquiry {
  loaded: LoadedConfig;
  text: string;
  calls: PastCall[];
  minimum: number;
  /** Called after each replay. */
  tick(): void;
}

/** Keeps each proposal that is proved by itself, and again with all that were kept before it. */
export async function suggest(inquiry: Inquiry): Promise<Suggestions> {
  const { loaded, text, calls, minimum, tick } = inquiry;
  const replay = ({ config }: LoadedConfig): Promise<Decision[]> =>
    replayHistory(forHistory(config), calls).finally(tick);
  const before = await replay(loaded);
  const found: Suggestions = {
    prompts: before.filter(({ decision }) => decision === 'ask').length,
    suggestions: [],
    withheld: [],
    together: proofOf(calls, before, before),
    text,
  };

  async function attempt(base: string, edits: Edit[]): Promise<Proved | string> {
    const edited = applyEdits(base, edits);
    if (edited === undefined) return 'that part of the file comes from a YAML merge, so edit it by hand';
    const [present, candidate] = [base, edited].map((source) => loadEdited(loaded.path, source));
    if (!present || !candidate) return 'the edited config would not be valid';
    const { also, overreaches } = reachOf(present.config, candidate.config, edits);
    if (overreaches) return `through a YAML anchor it would also change ${abridged(also)}`;
    const proof = proofOf(calls, before, await replay(candidate));
    return flawOf(proof) ?? { text: edited, proof, also };
  }

  for (const { edits, ...named } of proposalsFor(compilePolicy(loaded.config), inquiry, before)) {
    const alone = await attempt(text, edits);
    if (typeof alone === 'string') {
      found.withheld.push({ ...named, why: alone });
      continue;
    }
    if (alone.proof.prompts_saved < minimum) continue;
    const joint = found.text === text ? alone : await attempt(found.text, edits);
    if (typeof joint === 'string') found.withheld.push({ ...named, why: `with the others, ${joint}` });
    else if (joint.proof.prompts_saved > found.together.prompts_saved) {
      found.suggestions.push({ ...named, ...alone.proof, also: alone.also });
      found.together = joint.proof;
      found.text = joint.text;
    }
  }
  return found;
}

function* proposalsFor(
  policy: Policy,
  { loaded, calls, minimum }: Inquiry,
  before: Decision[],
): Iterable<Proposal> {
  const guarded = [loaded.path, loaded.config.state.path];
  for (const [place, rule] of policy.rules.entries()) {
    if (rule.risk === 'high') continue;
    const heldBy: Evidence['heldBy'] = (check) => {
      const held = calls.filter((call, index) => {
        const { decision, rules = [] } = before[index] ?? {};
        // A refusal counts whatever else was asked. An approval counts only if an edit could save it.
        const isCause = wasAccepted(call) ? rules.length === 1 && rules[0] === check : rules.includes(check);
        return decision === 'ask' && isCause && policy.ruleFor(call.binding.tool) === rule;
      });
      return {
        approved: held.filter(({ human }) => human === 'approved'),
        refused: held.filter((call) => !wasAccepted(call)),
      };
    };
    const evidence = { rule, heldBy, minimum, guarded };
    for (const { edits, ...named } of [...widenConstraints(evidence), ...replaceApproval(evidence)])
      yield {
        ...named,
        edits: edits.map((edit) => ({ ...edit, path: ['tool_gate', 'tools', place, ...edit.path] })),
      };
  }
}

function abridged(names: string[]): string {
  const shown = names.slice(0, 3).join(', ');
  return names.length > 3 ? `${shown} and ${names.length - 3} more` : shown;
}

function loadEdited(path: string, text: string): LoadedConfig | undefined {
  try {
    return loadConfig(path, () => text.replace(/^\uFEFF/, ''));
  } catch (error) {
    if (error instanceof SallyportError) return undefined;
    throw error;
  }
}
