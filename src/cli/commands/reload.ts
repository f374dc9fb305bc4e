import { Command } from 'commander';
import { visibleLines } from '../../wire/visible.js';
import { findAccess, type OperatorOptions, withOperatorOptions } from '../operator-access.js';
import { requestReload } from '../operator-client.js';
import { print, printJson } from '../print.js';
import { describeReload } from '../reloader.js';

export function reloadCommand(): Command {
  const command = new Command('reload').description('have the running gate read its config and .env again');
  return withOperatorOptions(command).action(reload);
}

async function reload(options: OperatorOptions): Promise<void> {
  const report = await requestReload(findAccess(options));
  if (options.json) printJson(report);
  else print(visibleLines(describeReload(report)));
}
