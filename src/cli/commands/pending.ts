import { Command } from 'commander';
import type { PendingApproval } from '../../wire/answer.js';
import { formatDuration } from '../../wire/duration.js';
import type { Json } from '../../wire/json.js';
import { visible } from '../../wire/visible.js';
import { writeJson } from '../../wire/write-json.js';
import { findAccess, type OperatorOptions, withOperatorOptions } from '../operator-access.js';
import { listPending } from '../operator-client.js';
import { print, printJson } from '../print.js';
import { commandLine } from '../shell-words.js';

type Approval = PendingApproval<Json>;

const LABEL_WIDTH = 10;

export function pendingCommand(): Command {
  const command = new Command('pending').description('list the calls that wait for a human');
  return withOperatorOptions(command).action(pending);
}

async function pending(options: OperatorOptions): Promise<void> {
  const approvals = await listPending(findAccess(options));
  if (options.json) return printJson(approvals.map(withDraftcatFields));
  if (approvals.length === 0) return print('No gates open.');
  for (const [index, approval] of approvals.entries()) {
    if (index > 0) print();
    print(describe(approval, options));
  }
}

function withDraftcatFields(approval: Approval): object {
  return {
    id: approval.action_id,
    pipeline: 'tool-gate',
    step: approval.tool,
    payload_hash: approval.args_hash,
    quorum_n: 1,
    opened_at: approval.asked_at,
    state: 'waiting',
    ...approval,
  };
}

function describe(approval: Approval, options: OperatorOptions): string {
  const left = formatDuration(Date.parse(approval.expires_at) - Date.now());
  const fields: Record<string, string | string[] | undefined> = {
    agent: approval.agent,
    run: approval.run_id,
    server: approval.server,
    folder: approval.cwd,
    risk: approval.risk === 'normal' ? undefined : approval.risk,
    args: argumentLines(approval.args),
    target: approval.precondition,
    why: approval.reason,
    today: approval.totals,
    expires: `in ${left}, at ${approval.expires_at}`,
    revision: String(approval.revision),
    approve: approveLine(approval, options),
  };
  const rows = Object.entries(fields).flatMap(([label, value]) =>
    [value || []]
      .flat()
      .map((line, index) => `  ${(index === 0 ? `${label}:` : '').padEnd(LABEL_WIDTH)}${line}`),
  );
  return [`${approval.action_id}  tool-gate / ${approval.tool}`, ...rows].map(visible).join('\n');
}

/** One argument a line. Indenting deeper would let a nested value multiply its size on the screen. */
function argumentLines(args: Json): string[] {
  if (!(args instanceof Map) || args.size === 0) return ['none'];
  return Array.from(args, ([key, value]) => `${JSON.stringify(key)}: ${writeJson(value)}`);
}

function approveLine({ action_id: id, revision }: Approval, { config, operator }: OperatorOptions): string {
  const flags = Object.entries({ revision, config, operator }).flatMap(([name, value]) =>
    value === undefined ? [] : [`--${name}`, String(value)],
  );
  // The agent chooses the id, and must not be able to choose a flag with it.
  const words = id.startsWith('-') ? [...flags, '--', id] : [id, ...flags];
  return commandLine(['sallyport', 'approve', ...words]);
}
