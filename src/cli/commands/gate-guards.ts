import { Command } from 'commander';
import type { OperatorOptions } from '../../operator/access.js';
import { findAccess } from '../../operator/access.js';
import { listGuards } from '../../operator/client.js';
import { visible } from '../../wire/visible.js';
import { withOperatorOptions } from '../options.js';
import { print, printJson } from '../print.js';

export function gateGuardsCommand(): Command {
  const command = new Command('guards').description("show each guard's measured time against its budget");
  return withOperatorOptions(command).action(show);
}

async function show(options: OperatorOptions): Promise<void> {
  const guards = await listGuards(findAccess(options));
  if (options.json) return printJson(guards);
  if (guards.length === 0) print('no guards are configured');
  const width = Math.max(...guards.map(({ guard }) => visible(guard).length));
  for (const { guard, slow, calls, mean_ms, longest_ms, budget_ms } of guards) {
    const times = `mean ${mean_ms} ms, longest ${longest_ms} ms, budget ${budget_ms} ms`;
    print(`${slow ? 'SLOW' : 'ok  '}  ${visible(guard).padEnd(width)}  ${calls} call(s), ${times}`);
  }
}
