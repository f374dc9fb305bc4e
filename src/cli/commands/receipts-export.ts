import { Command, Option } from 'commander';
import { publicKeyOf } from '../../store/checkpoint.js';
import { SallyportError } from '../../wire/errors.js';
import { configOption, jsonOption } from '../options.js';
import { draftcatRowOf, hasDraftcatRow, SECRET_VARIABLE } from '../receipts/draftcat-row.js';
import { type Entry, type Ledger, withLedger } from '../receipts/entries.js';
import { jsonLine, outOption, writeLines } from '../receipts/output.js';
import { readCheckpoint } from '../receipts/read-checkpoint.js';
import { type Filters, isFiltered, select, withFilters } from '../receipts/select.js';

interface Options extends Filters {
  config?: string;
  out?: string;
  format?: 'chain' | 'draftcat';
  checkpoint?: string;
}

export function receiptsExportCommand(): Command {
  const format = new Option('--format <form>', `default: draftcat if ${SECRET_VARIABLE} is set, else chain`);
  return withFilters(new Command('export').description('write receipts as JSON Lines, oldest first'))
    .addOption(format.choices(['chain', 'draftcat']))
    .addOption(
      new Option('--checkpoint <file>', 'only what this checkpoint covers').implies({ format: 'chain' }),
    )
    .addOption(configOption())
    .addOption(jsonOption().hideHelp())
    .addOption(outOption())
    .action((options: Options) => withLedger(options.config, (ledger) => exportReceipts(ledger, options)));
}

async function exportReceipts(ledger: Ledger, options: Options): Promise<void> {
  const secret = ledger.loaded.env[SECRET_VARIABLE];
  const isDraftcat = options.format ? options.format === 'draftcat' : Boolean(secret);
  const isCovered = coverOf(ledger, options.checkpoint);
  const keep = (entry: Entry): boolean => isCovered(entry) && (!isDraftcat || hasDraftcatRow(entry));
  let unsound = 0;

  async function* lines(): AsyncGenerator<string> {
    for await (const entry of select(ledger, options, 'oldest', keep)) {
      if (!entry.isSound) unsound += 1;
      yield jsonLine(isDraftcat ? draftcatRowOf(entry, secret) : entry.receipt);
    }
  }

  await writeLines(lines(), options.out, ledger.loaded);
  if (!isDraftcat && (isFiltered(options) || options.limit)) {
    process.stderr.write(
      'note: `receipts verify` reports whatever a filter or a limit left out as missing\n',
    );
  }
  if (unsound === 0) return;
  throw new SallyportError(
    'conflict',
    `${unsound} of the exported receipts failed the chain check\n  see why with \`sallyport receipts verify\``,
  );
}

function coverOf({ masterKey }: Ledger, path: string | undefined): (entry: Entry) => boolean {
  if (path === undefined) return () => true;
  const { heads } = readCheckpoint(path, publicKeyOf(masterKey));
  return ({ receipt }) =>
    heads.some((head) => head.chain === receipt.chain && head.sequence >= receipt.sequence);
}
