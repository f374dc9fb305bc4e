import { Command, InvalidArgumentError } from 'commander';
import type { OperatorOptions } from '../../operator/access.js';
import { findAccess } from '../../operator/access.js';
import { endGrant, issueGrant, listGrants } from '../../operator/client.js';
import { formatDuration } from '../../wire/duration.js';
import { LIMITS } from '../../wire/limits.js';
import type { StandingGrant } from '../../wire/operating.js';
import { visible } from '../../wire/visible.js';
import { withOperatorOptions } from '../options.js';
import { print, printJson } from '../print.js';

export function gateGrantCommand(): Command {
  const command = new Command('grant')
    .description('approve a bounded run of calls ahead')
    .argument('<tool>', 'a tool whose rule has allow_grants')
    .argument('<duration>', 'from 1m to 24h')
    .argument('[count]', `how many calls (default: ${LIMITS.grantUses})`, parseCount)
    .option('--agent <name>', 'cover only this agent', parseAgent);
  return withOperatorOptions(command).action(grant);
}

export function gateGrantsCommand(): Command {
  return withOperatorOptions(new Command('grants').description('list the live standing grants')).action(
    grants,
  );
}

export function gateUngrantCommand(): Command {
  const command = new Command('ungrant')
    .description('end a standing grant now')
    .argument('<id>', 'the grant, as `sallyport gate grants` lists it');
  return withOperatorOptions(command).action(ungrant);
}

async function grant(
  tool: string,
  duration: string,
  uses: number | undefined,
  options: OperatorOptions & { agent?: string },
): Promise<void> {
  const issued = await issueGrant(findAccess(options), { tool, duration, uses, agent: options.agent });
  if (options.json) printJson(issued);
  else print(`granted ${describe(issued)}`);
}

async function grants(options: OperatorOptions): Promise<void> {
  const live = await listGrants(findAccess(options));
  if (options.json) printJson(live);
  else print(live.map(describe).join('\n') || 'No standing grants.');
}

async function ungrant(id: string, options: OperatorOptions): Promise<void> {
  const ended = await endGrant(findAccess(options), id);
  if (options.json) printJson(ended);
  else print(visible(`ended ${ended.id} after ${ended.used} of ${ended.uses} calls`));
}

function describe({ id, tool, agent, operator, uses, used, expires_at }: StandingGrant): string {
  const time = formatDuration(Date.parse(expires_at) - Date.now());
  const whom = agent === undefined ? 'every agent' : `agent ${agent}`;
  return visible(
    `${id}  ${tool} for ${whom}: ${uses - used} of ${uses} calls and ${time} left, by ${operator}`,
  );
}

function parseCount(text: string): number {
  if (/^\d{1,9}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It must be a whole number. An agent goes after --agent.');
}

/** An unset shell variable would otherwise widen the grant to every agent. */
function parseAgent(name: string): string {
  if (name !== '') return name;
  throw new InvalidArgumentError('Leave it out to cover every agent.');
}
