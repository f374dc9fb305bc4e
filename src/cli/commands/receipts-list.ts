import { Command } from 'commander';
import { PIPELINE, viewOf } from '../../audit/draftcat.js';
import { type Entry, withLedger } from '../../audit/ledger.js';
import { type Filters, isFiltered, select, withFilters } from '../../audit/select.js';
import { visible } from '../../wire/visible.js';
import { configOption, jsonOption } from '../options.js';
import { jsonArray, outOption, writeLines } from '../output.js';

interface Options extends Filters {
  config?: string;
  json?: boolean;
  out?: string;
}

export function receiptsListCommand(): Command {
  return withFilters(new Command('list').description('list receipts, newest first'))
    .option('--unreported', 'only permits that were consumed with no outcome reported')
    .addOption(configOption())
    .addOption(jsonOption())
    .addOption(outOption())
    .action(list);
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

/** Draftcat's five columns, then the action. */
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
