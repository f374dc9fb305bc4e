/** The commands that read, export and verify receipts. */

import { Command, Option } from 'commander';
import { outdatedChains } from '../../audit/chains.js';
import { PIPELINE, SECRET_VARIABLE, viewOf } from '../../audit/draftcat.js';
import type { ExportOptions } from '../../audit/export.js';
import { exportReceipts } from '../../audit/export.js';
import { type Entry, withLedger } from '../../audit/ledger.js';
import type { Filters } from '../../audit/select.js';
import { findById, isFiltered, select } from '../../audit/select.js';
import type { RowCheck, Verification, VerifyOptions } from '../../audit/verify.js';
import { makeCheckpoint, verifyReceipts } from '../../audit/verify.js';
import { SallyportError } from '../../wire/errors.js';
import { visible } from '../../wire/visible.js';
import { formatCount } from '../../wire/words.js';
import type { ConfigOptions } from '../options.js';
import {
  configCommand,
  configOption,
  invalid,
  jsonOption,
  misuse,
  parseSinceMs,
  wholeNumberFrom,
} from '../options.js';
import { jsonArray, jsonLines, streamLines, writeLines } from '../output.js';
import { indentedJson, printError, show } from '../print.js';

interface Options extends ConfigOptions, ExportOptions, VerifyOptions {
  out?: string;
}

export function commands(): Command[] {
  const format = new Option('--format <form>', `default: draftcat if ${SECRET_VARIABLE} is set, else chain`);
  return [
    withFilters(readingCommand('list', 'list receipts, newest first', jsonOption()))
      .option('--unreported', 'only permits that were consumed with no outcome reported')
      .action(list),
    readingCommand('show', 'print one receipt, or all those of one action, as JSON')
      .argument('<id>', 'a receipt id or an action id')
      .action(showById),
    withFilters(readingCommand('export', 'write receipts as JSON Lines, oldest first'))
      .addOption(format.choices(['chain', 'draftcat']))
      .addOption(
        new Option('--checkpoint <file>', 'only what this checkpoint covers').implies({ format: 'chain' }),
      )
      .action(exportAll),
    readingCommand('checkpoint', 'verify the store, and print the signed head of every chain as JSON').action(
      checkpoint,
    ),
    configCommand('verify', 'check the store, or an export, for edited, removed and reordered receipts')
      .argument('[file]', "an export, ours or draftcat's, or - for standard input (default: the store)")
      .option('--checkpoint <file>', 'also check against this checkpoint, which shows a cut-off end')
      .option(
        '--public-key <hex>',
        "the checkpoint's key; an export then needs no config or secret",
        (text) => (/^[0-9a-f]{64}$/i.test(text) ? text.toLowerCase() : invalid('It must be 64 hex digits.')),
      )
      .action(verify),
  ];
}

/** Most of these commands print nothing but JSON, so they accept `--json` and leave it out of their help. */
function readingCommand(name: string, description: string, json = jsonOption().hideHelp()): Command {
  return new Command(name)
    .description(description)
    .addOption(configOption())
    .addOption(json)
    .option('--out <file>', 'write to this file, which only its owner can read');
}

function withFilters(command: Command): Command {
  return command
    .option('--tool <name>', "only this tool's")
    .option('--agent <name>', "only this agent's")
    .option('--action <id>', "only this action's")
    .option(
      '--since <when>',
      'only from then on: 24h, 2031-04-09 (UTC) or 2031-04-09T08:00:00Z',
      parseSinceMs,
    )
    .option('--pipeline <name>', `only this pipeline's; all belong to ${PIPELINE}`)
    .option('--limit <count>', 'only the newest so many (default: all)', wholeNumberFrom(1));
}

function list(options: Options): Promise<void> {
  return withLedger(options.config, (ledger) => {
    const entries = select(ledger, options, 'newest');
    const lines = options.json
      ? jsonArray(entries, (entry) => viewOf(entry, ledger))
      : table(entries, options);
    return writeLines(lines, options.out, ledger.loaded);
  });
}

/** The first five columns are draftcat's, and the sixth is the action. */
async function* table(entries: AsyncIterable<Entry>, filters: Filters): AsyncGenerator<string> {
  let isEmpty = true;
  for await (const { body, isSound } of entries) {
    isEmpty = false;
    const { decided_at, tool = '-', decision, receipt_id, action_id = '-' } = body;
    const columns = [PIPELINE.padEnd(22), tool.padEnd(20), decision.padEnd(15), receipt_id, action_id];
    yield visible(`${decided_at}  ${columns.join(' ')}${isSound ? '' : ' TAMPERED'}`);
  }
  if (isEmpty) yield isFiltered(filters) ? 'No receipts match.' : 'No receipts recorded yet.';
}

function showById(id: string, { config, out }: Options): Promise<void> {
  return withLedger(config, async (ledger) => {
    const found = await findById(ledger, id);
    const shown = Array.isArray(found) ? found.map((entry) => viewOf(entry, ledger)) : viewOf(found, ledger);
    await writeLines([indentedJson(shown)], out, ledger.loaded);
  });
}

async function exportAll(options: Options): Promise<void> {
  const { isPartialChain, unsound } = await withLedger(options.config, (ledger) =>
    exportReceipts(ledger, options, (rows) => writeLines(jsonLines(rows), options.out, ledger.loaded)),
  );
  if (isPartialChain)
    printError('note: `receipts verify` reports whatever a filter or a limit left out as missing');
  if (unsound === 0) return;
  const help = 'see why with `sallyport receipts verify`';
  throw new SallyportError(
    'conflict',
    `${unsound} of the exported receipts failed the chain check\n  ${help}`,
  );
}

function checkpoint({ config, out }: Options): Promise<void> {
  return withLedger(config, async (ledger) =>
    writeLines([indentedJson(await makeCheckpoint(ledger))], out, ledger.loaded),
  );
}

async function verify(file: string | undefined, options: Options): Promise<void> {
  if (options.publicKey && options.checkpoint === undefined)
    misuse('--public-key checks a checkpoint: name one with --checkpoint');
  const found = await verifyReceipts(file, options);
  const isOk = 'rows' in found ? await showRows(found.rows, options) : showChains(found, options);
  if (!isOk) process.exitCode = 1;
}

/** Prints a line for each row, as draftcat does, and says whether every row was read and is `ok`. */
async function showRows(rows: AsyncIterable<RowCheck>, { json }: Options): Promise<boolean> {
  let isAllOk = false;
  async function* counted(): AsyncGenerator<RowCheck> {
    let failures = 0;
    for await (const row of rows) {
      if (row.verification !== 'ok') failures += 1;
      yield row;
    }
    isAllOk = failures === 0;
  }
  async function* lines(): AsyncGenerator<string> {
    for await (const { line, receipt_id, verification } of counted())
      yield `${verification.padEnd(9)} line=${line} receipt=${visible(receipt_id)}`;
  }
  await streamLines(json ? jsonArray(counted(), (row) => row) : lines());
  return isAllOk;
}

function showChains({ count, heads, faults, pruned, checkpoint }: Verification, options: Options): boolean {
  const outdated = checkpoint ? outdatedChains(checkpoint, pruned) : [];
  const ok = faults.length === 0;
  const against =
    checkpoint && (outdated.length === 0 || outdated.length < checkpoint.heads.length)
      ? `against the checkpoint of ${checkpoint.created_at}`
      : `with no ${checkpoint ? 'usable ' : ''}checkpoint, so a cut-off end would not show`;
  const notes = pruned.map(({ chain, sequence, before }) => {
    const effect = outdated.includes(chain)
      ? '; the checkpoint is older, and vouches for none of the rest'
      : '';
    return `NOTE  retention pruned chain ${chain} through receipt ${sequence}, all from before ${before}${effect}`;
  });
  const retention = pruned.length > 0 && { pruned, outdated_chains: outdated };
  show(options, { ok, count, checkpoint: checkpoint?.created_at, heads, faults, ...retention }, [
    ...(ok ? [`OK  ${formatCount(count, 'receipt')}, checked ${against}`] : []),
    ...faults.map(({ message }) => `FAIL  ${message}`),
    ...notes,
  ]);
  return ok;
}
