import { Command } from 'commander';
import { viewOf } from '../../audit/draftcat.js';
import { type Entry, type Ledger, withLedger } from '../../audit/ledger.js';
import { placeOf } from '../../store/receipts/chain.js';
import { SallyportError } from '../../wire/errors.js';
import { quoted } from '../../wire/visible.js';
import { configOption, jsonOption } from '../options.js';
import { indentedJson, outOption, writeLines } from '../output.js';

export function receiptsShowCommand(): Command {
  return new Command('show')
    .description('print one receipt, or all those of one action, as JSON')
    .argument('<id>', 'a receipt id or an action id')
    .addOption(configOption())
    .addOption(jsonOption().hideHelp())
    .addOption(outOption())
    .action(show);
}

function show(id: string, { config, out }: { config?: string; out?: string }): Promise<void> {
  return withLedger(config, async (ledger) => {
    const entry = await findReceipt(ledger, id);
    const shown = entry ? viewOf(entry, ledger) : await storyOf(ledger, id);
    await writeLines([indentedJson(shown)], out, ledger.loaded);
  });
}

/** An id from another store names a place in this one too, so the id itself is compared. */
async function findReceipt({ store, entryOf }: Ledger, receiptId: string): Promise<Entry | undefined> {
  const place = placeOf(receiptId);
  const receipt = place && (await store.receiptAt(place));
  const entry = receipt && (await entryOf(receipt));
  return entry && (!entry.isSound || entry.body.receipt_id === receiptId) ? entry : undefined;
}

async function storyOf(ledger: Ledger, actionId: string): Promise<object[]> {
  const action = await ledger.store.read((view) => view.action(actionId));
  if (!action) throw new SallyportError('not_found', `no receipt or action has the id ${quoted(actionId)}`);
  const views = action.history.map(async ({ receiptId }) => {
    const entry = await findReceipt(ledger, receiptId);
    if (entry) return viewOf(entry, ledger);
    const problem = `receipt ${quoted(receiptId)} of this action is missing`;
    throw new SallyportError('not_found', `${problem}\n  check the store with \`sallyport receipts verify\``);
  });
  return Promise.all(views);
}
