import { basename, isAbsolute, relative, sep } from 'node:path';
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import { type LoadedConfig, loadConfig } from '../../policy/config/load.js';
import { compilePolicy, type Policy } from '../../policy/policy.js';
import { SallyportError } from '../../wire/errors.js';
import { formatCount } from '../../wire/words.js';
import type { PastCall } from '../replay/history.js';
import { replayHistory } from '../replay/replay-history.js';
import { forHistory } from '../replay/replayable.js';
import type { Decision } from '../replay/summary.js';
import type { Warn } from '../report.js';
import { applyEdits, type Edit } from './edits.js';
import { flawOf, type Proof, proofOf, reachOf, wasAccepted } from './proof.js';
import type { Evidence, Proposal } from './proposals.js';
import { replaceApproval, widenConstraints } from './proposals.js';

type Named = Pick<Proposal, 'tool' | 'change'>;

export interface Suggestions {
  /** How many prompts the present policy raises. */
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
  warn: Warn;
  /** It is called after each replay. */
  tick(): void;
}

/** Keeps each proposal that is proved by itself, and again with all that were kept before it. */
export async function suggest(inquiry: Inquiry): Promise<Suggestions> {
  const { loaded, text, calls, minimum, warn, tick } = inquiry;
  const replay = ({ config }: LoadedConfig): Promise<Decision[]> =>
    replayHistory(forHistory(config), calls, warn).finally(tick);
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

export function* suggestionLines(
  { suggestions, withheld, together, prompts }: Omit<Suggestions, 'text'>,
  minimum: number,
): Iterable<string> {
  for (const [index, { tool, change, prompts_saved, also }] of suggestions.entries()) {
    const shared = also.length > 0 ? ` The list is shared with ${also.join(', ')}.` : '';
    yield `${index + 1}. ${tool}: ${change}. Saves ${formatCount(prompts_saved, 'prompt')}.${shared}`;
  }
  for (const { tool, change, why } of withheld) yield `Withheld: ${tool}: ${change}: ${why}.`;
  yield suggestions.length === 0
    ? `Nothing to suggest: no narrow edit safely saves ${minimum} approved prompts.`
    : `Together they save ${together.prompts_saved} of ${prompts} prompts. Alone or together, they admit no replayed call that a human refused or left unanswered.`;
}

/** The diff names the file from the working folder. One outside it gets its bare name, because `patch` refuses `..`. */
export function diffOf(path: string, before: string, after: string): string {
  const steps = relative('.', path).split(sep);
  const name = steps[0] === '..' || isAbsolute(steps.join(sep)) ? basename(path) : steps.join('/');
  return createTwoFilesPatch(`a/${name}`, `b/${name}`, before, after, undefined, undefined, {
    context: 3,
    headerOptions: FILE_HEADERS_ONLY,
  });
}
