import { Command, InvalidArgumentError } from 'commander';
import { checkChains, checkStore, type Findings, outdatedChains } from '../../audit/chains.js';
import { openExport, prunedHeadsIn, readCheckpoint, receiptsIn } from '../../audit/files.js';
import { withLedger } from '../../audit/ledger.js';
import { verifyDraftcat } from '../../audit/verify.js';
import { existingMasterKey } from '../../operator/store.js';
import { loadConfig } from '../../policy/config/load.js';
import { type Checkpoint, publicKeyOf } from '../../store/receipts/checkpoint.js';
import { SallyportError } from '../../wire/errors.js';
import { formatCount } from '../../wire/words.js';
import { configOption, jsonOption } from '../options.js';
import { print, printJson } from '../print.js';

interface Options {
  config?: string;
  json?: boolean;
  checkpoint?: string;
  publicKey?: string;
}

export function receiptsVerifyCommand(): Command {
  return new Command('verify')
    .description('check the store, or an export, for edited, removed and reordered receipts')
    .argument('[file]', "an export, ours or draftcat's, or - for standard input (default: the store)")
    .option('--checkpoint <file>', 'also check against this checkpoint, which shows a cut-off end')
    .option('--public-key <hex>', "the checkpoint's key; an export then needs no config or secret", parseKey)
    .addOption(configOption())
    .addOption(jsonOption())
    .action(verify);
}

function parseKey(text: string): string {
  if (!/^[0-9a-f]{64}$/i.test(text)) throw new InvalidArgumentError('It must be 64 hex digits.');
  return text.toLowerCase();
}

async function verify(file: string | undefined, options: Options): Promise<void> {
  if (options.publicKey && options.checkpoint === undefined) {
    throw new SallyportError('bad_input', '--public-key checks a checkpoint: name one with --checkpoint');
  }
  const isOk = await (file === undefined
    ? withLedger(options.config, (ledger) =>
        report((checkpoint) => checkStore(ledger, checkpoint), keyFor(ledger.masterKey, options), options),
      )
    : verifyExport(file, options));
  if (!isOk) process.exitCode = 1;
}

async function verifyExport(file: string, options: Options): Promise<boolean> {
  const { format, anchors, rows } = await openExport(file);
  if (options.checkpoint === undefined) {
    if (!format) throw new SallyportError('bad_setup', 'there are no receipts in the input');
    if (format === 'draftcat') return verifyDraftcat(rows, options);
  } else if (format === 'draftcat') {
    const help = 'export again with `--format chain`';
    throw new SallyportError(
      'bad_input',
      `rows in draftcat's form have no chain to hold against a checkpoint\n  ${help}`,
    );
  }
  const masterKey = options.publicKey ? undefined : findMasterKey(options.config);
  const publicKey = keyFor(masterKey, options);
  const pruned = prunedHeadsIn(anchors, publicKey);
  return report(
    (checkpoint) => checkChains(receiptsIn(rows), masterKey, pruned, checkpoint),
    publicKey,
    options,
  );
}

function findMasterKey(configPath: string | undefined): Uint8Array {
  try {
    return existingMasterKey(loadConfig(configPath));
  } catch (cause) {
    if (!(cause instanceof SallyportError)) throw cause;
    const help = 'away from the gate, verify with --checkpoint and --public-key';
    throw new SallyportError('bad_input', `${cause.message}\n  ${help}`, { cause });
  }
}

function keyFor(masterKey: Uint8Array | undefined, { publicKey }: Options): string {
  return publicKey ?? (masterKey ? publicKeyOf(masterKey) : '');
}

async function report(
  check: (checkpoint?: Checkpoint) => Promise<Findings>,
  publicKey: string,
  options: Options,
): Promise<boolean> {
  const checkpoint =
    options.checkpoint === undefined ? undefined : readCheckpoint(options.checkpoint, publicKey);
  const { count, heads, faults, pruned } = await check(checkpoint);
  const outdated = checkpoint ? outdatedChains(checkpoint, pruned) : [];
  const ok = faults.length === 0;
  if (options.json) {
    const retention = pruned.length > 0 && { pruned, outdated_chains: outdated };
    printJson({ ok, count, checkpoint: checkpoint?.created_at, heads, faults, ...retention });
    return ok;
  }
  const against =
    checkpoint && (outdated.length === 0 || outdated.length < checkpoint.heads.length)
      ? `against the checkpoint of ${checkpoint.created_at}`
      : `with no ${checkpoint ? 'usable ' : ''}checkpoint, so a cut-off end would not show`;
  if (ok) print(`OK  ${formatCount(count, 'receipt')}, checked ${against}`);
  for (const fault of faults) print(`FAIL  ${fault.message}`);
  for (const { chain, sequence, before } of pruned) {
    const effect = outdated.includes(chain)
      ? '; the checkpoint is older, and vouches for none of the rest'
      : '';
    print(
      `NOTE  retention pruned chain ${chain} through receipt ${sequence}, all from before ${before}${effect}`,
    );
  }
  return ok;
}
