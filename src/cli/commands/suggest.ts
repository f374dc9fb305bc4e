import { readFileSync } from 'node:fs';
import { basename, isAbsolute, relative, sep } from 'node:path';
import { Command, InvalidArgumentError } from 'commander';
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import { loadConfig } from '../../policy/config/load.js';
import { describeGaps, gapsOf, readHistory } from '../../tuning/replay/history.js';
import { forHistory } from '../../tuning/replay/replayable.js';
import { type Suggestions, suggest } from '../../tuning/suggest/suggest.js';
import { visible } from '../../wire/visible.js';
import { formatCount } from '../../wire/words.js';
import { configOption, jsonOption, parseSinceMs } from '../options.js';
import { print, printJson, startProgress, warn } from '../print.js';

interface Options {
  config?: string;
  since?: number;
  minApprovals: number;
  json?: boolean;
}

export function suggestCommand(): Command {
  return new Command('suggest')
    .description('print a diff of narrow rule edits that would save prompts, each proved on history')
    .option(
      '--since <when>',
      'only history from then on, and earlier refusals: 24h, 2031-04-09 (UTC) or a time',
      parseSinceMs,
    )
    .option('--min-approvals <count>', 'the approved prompts that an edit must save', parseMinimum, 5)
    .addOption(configOption())
    .addOption(jsonOption())
    .action(printSuggestions);
}

function parseMinimum(text: string): number {
  if (/^\d+$/.test(text) && Number(text) >= 2) return Number(text);
  throw new InvalidArgumentError('It must be a whole number, 2 or more.');
}

async function printSuggestions({ config, since, minApprovals: minimum, json }: Options): Promise<void> {
  const loaded = loadConfig(config);
  loaded.warnings.forEach(warn);
  // With its byte order mark, or a diff of the first lines would not apply.
  const text = readFileSync(loaded.path, 'utf8');
  // A refusal binds however old it is.
  const history = await readHistory(
    loaded,
    undefined,
    ({ human, steps }) => human === 'refused' || (steps[0]?.atMs ?? 0) >= (since ?? 0),
  );
  const { calls } = history;
  const { tick, end } = startProgress((count) => `replayed the history ${formatCount(count, 'time')}`);
  const { text: edited, ...found } = await suggest({ loaded, text, calls, minimum, tick }).finally(end);
  const gaps = gapsOf(history, forHistory(loaded.config).skipped);
  const diff = edited === text ? '' : diffOf(loaded.path, text, edited);
  if (json) return printJson({ calls: calls.length, ...gaps, ...found, diff });

  const heading = `${formatCount(calls.length, 'call')} from the gate's history, with ${formatCount(found.prompts, 'prompt')} under this policy.`;
  // `patch` and `git apply` skip these lines.
  for (const line of [heading, ...describeGaps(gaps), ...describe(found, minimum)])
    print(`# ${visible(line)}`);
  process.stdout.write(diff);
}

function* describe(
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

/** Named from the working folder, or from its own when it lies outside, since `patch` refuses `..`. */
function diffOf(path: string, before: string, after: string): string {
  const steps = relative('.', path).split(sep);
  const name = steps[0] === '..' || isAbsolute(steps.join(sep)) ? basename(path) : steps.join('/');
  return createTwoFilesPatch(`a/${name}`, `b/${name}`, before, after, undefined, undefined, {
    context: 3,
    headerOptions: FILE_HEADERS_ONLY,
  });
}
