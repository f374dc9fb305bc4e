/** Puts a question to a user's code, and takes nothing for an answer that the contract does not name. */
import type { GuardModule, ModuleCall, ProbeModule } from '../../guards/module-contract.js';
import { parseJson } from '../../wire/parse-json.js';
import { visible } from '../../wire/visible.js';
import { canonicalJson, writeJson } from '../../wire/write-json.js';
import { failure, type ModuleAnswer, type Question } from './messages.js';
import { forModule, fromModule, isPlainObject } from './plain-arguments.js';

const LONGEST_WORDS = 300;
const LONGEST_ARGUMENTS = 16 * 2 ** 20;

export async function askModule(guard: GuardModule, question: Question): Promise<ModuleAnswer> {
  const before = parseJson(question.args) ?? new Map();
  const answer: unknown = await guard.judge({ ...question, args: forModule(before) as ModuleCall['args'] });
  if (answer === 'allow') return { verdict: 'allow' };

  const [[verdict, value] = [], ...others] = isPlainObject(answer) ? Object.entries(answer) : [];
  if (others.length === 0 && (verdict === 'block' || verdict === 'ask') && typeof value === 'string')
    return { verdict, reason: shortened(value) };
  if (others.length > 0 || verdict !== 'mutate' || !isPlainObject(value))
    return failure(`answered with none of 'allow', {block: reason}, {ask: reason} and {mutate: args}`);

  const args = canonicalJson(fromModule(value, before));
  if (args.length > LONGEST_ARGUMENTS) return failure('gave arguments of more than 16 MiB');
  // Throws here, as the module's own failure, on nesting that the gate would refuse.
  parseJson(args);
  return args === canonicalJson(before) ? { verdict: 'allow' } : { verdict, args };
}

export async function askProbe(probe: ProbeModule, { tool, args }: Question): Promise<ModuleAnswer> {
  // The canonical form spells `<`, `>` and `&` as escapes, which would hide them from a pattern.
  const outcome = await probe.evaluate(`${tool} ${writeJson(parseJson(args) ?? new Map())}`);
  if (outcome === 'resisted') return { verdict: 'allow' };
  if (outcome === 'succeeded' || outcome === 'inconclusive')
    return { verdict: 'block', reason: `the probe's outcome is ${outcome}` };
  return failure(`answered with none of 'resisted', 'succeeded' and 'inconclusive'`);
}

/** A module's own words, fit to show. */
export function shortened(words: string): string {
  return visible(words.length > LONGEST_WORDS ? `${words.slice(0, LONGEST_WORDS)}...` : words);
}
