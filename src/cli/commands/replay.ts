import { Command, InvalidArgumentError, Option } from 'commander';
import { type LoadedConfig, loadConfig } from '../../policy/config/load.js';
import { describeGaps, gapsOf, readHistory } from '../../tuning/replay/history.js';
import { asDecided, replayHistory } from '../../tuning/replay/replay-history.js';
import { type Human, type ReplayRun, withRunReplayer } from '../../tuning/replay/replay-runs.js';
import { forHistory, forRecordedRuns } from '../../tuning/replay/replayable.js';
import { readRuns, type Where } from '../../tuning/replay/runs-file.js';
import {
  addCalls,
  emptySummary,
  type Move,
  movesBetween,
  printHeld,
  printMoves,
  printSummary,
  type Summary,
} from '../../tuning/replay/summary.js';
import { SallyportError } from '../../wire/errors.js';
import { visible } from '../../wire/visible.js';
import { formatCount } from '../../wire/words.js';
import { configOption, jsonOption, parseSinceMs } from '../options.js';
import { print, printJson, startProgress, warn } from '../print.js';

interface Options {
  config?: string;
  compare?: string;
  history?: boolean;
  since?: number;
  where?: Where;
  human: Human;
  list?: boolean;
  json?: boolean;
}

interface Replayed {
  /** The same facts for people and for programs. */
  heading: string[];
  facts: object;
  summary: Summary;
  moves?: Move[];
}

export function replayCommand(): Command {
  return new Command('replay')
    .description("decide recorded runs, or the gate's own past, under a policy")
    .argument('[runs]', 'a JSON Lines file, one run a line')
    .option('--history', "replay the gate's own past, which needs `state.keep_arguments`")
    .option(
      '--since <when>',
      'with --history, only from then on: 24h, 2031-04-09 (UTC) or a time',
      parseSinceMs,
    )
    .addOption(
      new Option('--where <key=value>', 'only runs with this top-level value; may be repeated')
        .argParser(addCondition)
        .conflicts('history'),
    )
    .addOption(
      new Option('--human <answer>', 'the answer to a prompt whose step records none')
        .choices(['approve', 'deny'])
        .default('approve')
        .conflicts('history'),
    )
    .option('--compare <file>', 'list the calls that this older config decides differently')
    .option('--list', 'list every prompt and denial, with its reason')
    .addOption(configOption())
    .addOption(jsonOption())
    .action(replay);
}

function addCondition(text: string, where: Where = new Map()): Where {
  const [, key, value] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (key === undefined || value === undefined)
    throw new InvalidArgumentError('It must be like suite=banking.');
  return new Map(where).set(key, [...(where.get(key) ?? []), value]);
}

async function replay(file: string | undefined, options: Options): Promise<void> {
  if ((file === undefined) !== Boolean(options.history))
    throw new SallyportError('bad_input', 'give either a file of runs or --history');
  if (file !== undefined && options.since !== undefined)
    throw new SallyportError('bad_input', '--since needs --history');
  const { heading, facts, summary, moves } = await (file === undefined
    ? replayPast(options)
    : replayFile(file, options));
  if (options.compare !== undefined && moves?.length) process.exitCode = 1;
  if (options.json) return printJson({ ...facts, ...summary, moved: moves });
  for (const line of heading) print(visible(line));
  printSummary(summary);
  if (options.list) printHeld(summary);
  if (moves) printMoves(moves, options.compare ?? 'what really happened');
}

async function replayFile(
  file: string,
  { config, compare, where = new Map(), human }: Options,
): Promise<Replayed> {
  const current = forRecordedRuns(load(config).config);
  const older = compare === undefined ? undefined : forRecordedRuns(load(compare).config);
  const skipped = [...new Set([...current.skipped, ...(older?.skipped ?? [])])];
  const summary = emptySummary();
  const moves: Move[] = [];
  const runs = { total: 0, unprompted: 0 };
  const progress = startProgress((count) => `replayed ${formatCount(count, 'run')}`);

  async function playAll(replayRun: ReplayRun, replayOlder?: ReplayRun): Promise<void> {
    for await (const run of readRuns(file, where)) {
      const calls = await replayRun(run);
      addCalls(summary, calls);
      runs.total += 1;
      if (calls.every(({ decision }) => decision === 'allow')) runs.unprompted += 1;
      if (replayOlder) moves.push(...movesBetween(await replayOlder(run), calls));
      progress.tick();
    }
  }
  await withRunReplayer(current.config, human, (replayRun) =>
    older
      ? withRunReplayer(older.config, human, (replayOlder) => playAll(replayRun, replayOlder))
      : playAll(replayRun),
  ).finally(progress.end);

  const heading = [
    `${formatCount(runs.total, 'run')}, ${runs.unprompted} with no prompt or denial`,
    `A prompt is ${human === 'approve' ? 'approved' : 'denied'} unless its step says otherwise. A denied call gives no result, and its run goes on as recorded.`,
    ...(skipped.length > 0 ? [`Probes are not run, so every call passes ${skipped.join(', ')}.`] : []),
  ];
  return { heading, facts: { runs, guards_not_evaluated: skipped }, summary, moves: older && moves };
}

async function replayPast({ config, compare, since }: Options): Promise<Replayed> {
  const loaded = load(config);
  const current = forHistory(loaded.config);
  const older = compare === undefined ? undefined : forHistory(load(compare).config);
  const history = await readHistory(loaded, since);
  const { calls } = history;
  const progress = startProgress(
    (count) => `replayed ${count} of ${formatCount(calls.length * (older ? 2 : 1), 'call')}`,
  );
  const after = await replayHistory(current, calls, progress.tick);
  const before = older
    ? await replayHistory(older, calls, progress.tick)
    : calls.map((call) => asDecided(call, call.recorded));
  progress.end();

  const answers = new Map(calls.map(({ binding, human }) => [binding.actionId, human]));
  const moves = movesBetween(before, after).map((move) => ({
    ...move,
    human: answers.get(move.action_id ?? ''),
  }));
  const gaps = gapsOf(history, [...new Set([...current.skipped, ...(older?.skipped ?? [])])]);
  const heading = [`${formatCount(calls.length, 'call')} from the gate's history`, ...describeGaps(gaps)];
  return { heading, facts: gaps, summary: addCalls(emptySummary(), after), moves };
}

function load(path: string | undefined): LoadedConfig {
  const loaded = loadConfig(path);
  loaded.warnings.forEach(warn);
  return loaded;
}
