import { Command } from 'commander';
import { checkStore } from '../../audit/chains.js';
import { withLedger } from '../../audit/ledger.js';
import { signCheckpoint } from '../../store/receipts/checkpoint.js';
import { SallyportError } from '../../wire/errors.js';
import { configOption, jsonOption } from '../options.js';
import { indentedJson, outOption, writeLines } from '../output.js';

export function receiptsCheckpointCommand(): Command {
  return new Command('checkpoint')
    .description('verify the store, and print the signed head of every chain as JSON')
    .addOption(configOption())
    .addOption(jsonOption().hideHelp())
    .addOption(outOption())
    .action(checkpoint);
}

function checkpoint({ config, out }: { config?: string; out?: string }): Promise<void> {
  return withLedger(config, async ({ store, masterKey, loaded }) => {
    const nowMs = await store.read((view) => view.nowMs);
    const { heads, faults } = await checkStore({ store, masterKey });
    if (faults.length > 0) {
      const problems = faults.map((fault) => `\n  ${fault.message}`).join('');
      throw new SallyportError(
        'conflict',
        `no checkpoint was made, because the store fails its check${problems}`,
      );
    }
    await writeLines([indentedJson(signCheckpoint(masterKey, heads, nowMs))], out, loaded);
  });
}
