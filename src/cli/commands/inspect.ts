import { Command, Option } from 'commander';
import { describeStatechart } from '../../machines/queries/statechart.js';
import type { OperatorOptions } from '../../operator/access.js';
import { findAccess } from '../../operator/access.js';
import { readHistory } from '../../operator/client.js';
import { historyText, mermaidOf } from '../../operator/history-text.js';
import { SallyportError } from '../../wire/errors.js';
import type { ActionHistory } from '../../wire/inspection/actions.js';
import { withOperatorOptions } from '../options.js';
import { print, printJson, warn } from '../print.js';

type Options = OperatorOptions & { mermaid?: boolean };

export function inspectCommand(): Command {
  const command = new Command('inspect')
    .description("show an action's path through its states, and why it took it")
    .argument('[id]', 'the action')
    .addOption(
      new Option('--mermaid', "print the statechart, with the action's path if an id is given").conflicts(
        'json',
      ),
    );
  return withOperatorOptions(command).action(inspect);
}

async function inspect(id: string | undefined, options: Options, command: Command): Promise<void> {
  const history = id === undefined ? undefined : await findHistory(id, options);
  if (options.mermaid) print(mermaidOf(describeStatechart(), history?.steps));
  else if (!history) command.error('error: name an action, or use --mermaid for the chart alone');
  else if (options.json) printJson(history);
  else print(historyText(history));
}

/** From the gate. With no operator token, or while the gate is down, from the store, unless the gate is elsewhere. */
async function findHistory(actionId: string, options: Options): Promise<ActionHistory> {
  try {
    return await readHistory(findAccess(options), actionId);
  } catch (failure) {
    const code = failure instanceof SallyportError && failure.code;
    const isElsewhere = process.env.SALLYPORT_URL && options.config === undefined;
    if (isElsewhere || (code !== 'bad_setup' && code !== 'unavailable')) throw failure;
  }
  const { locateStore, withStoreEngine } = await import('../../operator/store.js');
  return withStoreEngine(locateStore(options.config, warn), (engine) =>
    engine.call('actionHistory', { actionId }),
  );
}
