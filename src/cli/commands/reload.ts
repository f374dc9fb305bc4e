import { Command } from 'commander';
import type { OperatorOptions } from '../../operator/access.js';
import { findAccess } from '../../operator/access.js';
import { requestReload } from '../../operator/client.js';
import { describeReload } from '../../policy/config/reloader.js';
import { visibleLines } from '../../wire/visible.js';
import { withOperatorOptions } from '../options.js';
import { print, printJson } from '../print.js';

export function reloadCommand(): Command {
  const command = new Command('reload').description('have the running gate read its config and .env again');
  return withOperatorOptions(command).action(reload);
}

async function reload(options: OperatorOptions): Promise<void> {
  const report = await requestReload(findAccess(options));
  if (options.json) printJson(report);
  else print(visibleLines(describeReload(report)));
}
