import { Command, Option } from 'commander';
import { outdatedChains } from '../../audit/chains.js';
import { draftcatRowOf, hasDraftcatRow, SECRET_VARIABLE } from '../../audit/draftcat.js';
import { readCheckpoint } from '../../audit/files.js';
import { type Entry, type Ledger, withLedger } from '../../audit/ledger.js';
import { type Filters, isFiltered, select, withFilters } from '../../audit/select.js';
import type { Place } from '../../store/receipts/chain.js';
import { publicKeyOf } from '../../store/receipts/checkpoint.js';
import { type PrunedHead, prunedHeadsOf, startOf } from '../../store/receipts/pruned-heads.js';
import { SallyportError } from '../../wire/errors.js';
import { configOption, jsonOption } from '../options.js';
import { jsonLine, outOption, writeLines } from '../output.js';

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
  const pruned = await ledger.store.read((view) => prunedHeadsOf(view, ledger.masterKey));
  const isWhole = !isDraftcat && !isFiltered(options) && !options.limit;
  const watch = gapWatch(ledger, pruned);
  const isCovered = coverOf(ledger, options.checkpoint, pruned);
  const keep = (entry: Entry): boolean => isCovered(entry) && (!isDraftcat || hasDraftcatRow(entry));
  let unsound = 0;

  async function* lines(): AsyncGenerator<string> {
    if (isWhole) yield* pruned.map((head) => jsonLine({ pruned: head }));
    for await (const entry of select(ledger, options, 'oldest', keep)) {
      if (isWhole) await watch.pass(entry.receipt);
      if (!entry.isSound) unsound += 1;
      yield jsonLine(isDraftcat ? draftcatRowOf(entry, secret) : entry.receipt);
    }
    if (isWhole) await watch.end();
  }

  await writeLines(lines(), options.out, ledger.loaded);
  if (!isDraftcat && !isWhole) {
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

function coverOf(
  { masterKey }: Ledger,
  path: string | undefined,
  pruned: PrunedHead[],
): (entry: Entry) => boolean {
  if (path === undefined) return () => true;
  const checkpoint = readCheckpoint(path, publicKeyOf(masterKey));
  const { heads } = checkpoint;
  if (heads.length > 0 && outdatedChains(checkpoint, pruned).length === heads.length)
    throw new SallyportError(
      'not_found',
      `retention has pruned all that ${path} covers; use a newer checkpoint`,
    );
  return ({ receipt }) =>
    heads.some((head) => head.chain === receipt.chain && head.sequence >= receipt.sequence);
}

/** Fed every receipt in order, it fails at a gap that the running gate has pruned since `pruned` was read. */
function gapWatch(
  { store, masterKey }: Ledger,
  pruned: PrunedHead[],
): { pass(place: Place): Promise<void>; end(): Promise<void> } {
  const reached = new Map(pruned.map(({ chain, sequence }) => [chain, sequence]));
  const lastOf = (chain: number): number => reached.get(chain) ?? 0;
  async function demandUnpruned(chain: number): Promise<void> {
    if ((await startOf(store, masterKey, chain)).sequence <= lastOf(chain)) return;
    throw new SallyportError(
      'conflict',
      'the gate pruned receipts before the export reached them; export again',
    );
  }
  return {
    async pass({ chain, sequence }) {
      if (sequence !== lastOf(chain) + 1) await demandUnpruned(chain);
      reached.set(chain, sequence);
    },
    // No receipt follows a gap that reaches to where the export was to end.
    async end() {
      for (const chain of await store.chains()) await demandUnpruned(chain);
    },
  };
}
