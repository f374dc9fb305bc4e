import { Command } from 'commander';
import type { OperatorOptions } from '../../operator/access.js';
import { findAccess } from '../../operator/access.js';
import { listPending } from '../../operator/client.js';
import type { StoredApproval } from '../../operator/store.js';
import type { PendingApproval } from '../../wire/answer.js';
import { argumentLines } from '../../wire/argument-lines.js';
import { formatDuration } from '../../wire/duration.js';
import { messageOf, SallyportError } from '../../wire/errors.js';
import type { Json } from '../../wire/json.js';
import { visible, visibleLines } from '../../wire/visible.js';
import { commandLine } from '../../wire/words.js';
import { withOperatorOptions } from '../options.js';
import { print, printJson } from '../print.js';

type Approval = PendingApproval<Json>;
type Fields = Record<string, string | string[] | undefined>;

const LABEL_WIDTH = 10;

export function pendingCommand(): Command {
  const command = new Command('pending').description('list the calls that wait for a human');
  return withOperatorOptions(command).action(pending);
}

async function pending(options: OperatorOptions): Promise<void> {
  const approvals = await askGate(options).catch((error: unknown) => askStore(options, error));
  if (options.json) return printJson(approvals.map(withDraftcatFields));
  if (approvals.length === 0) return print('No gates open.');
  for (const [index, approval] of approvals.entries()) {
    if (index > 0) print();
    print(rowsOf(approval, 'args' in approval ? liveFields(approval, options) : storedFields(approval)));
  }
}

async function askGate(options: OperatorOptions): Promise<Approval[]> {
  return listPending(findAccess(options));
}

/** For a user with no operator token, or whose gate is down. The store here says nothing of a gate elsewhere. */
async function askStore({ config }: OperatorOptions, failure: unknown): Promise<StoredApproval[]> {
  const code = failure instanceof SallyportError && failure.code;
  const isElsewhere = process.env.SALLYPORT_URL && config === undefined;
  if (code !== 'bad_setup' && (code !== 'unavailable' || isElsewhere)) throw failure;

  const { storedApprovals } = await import('../../operator/store.js');
  const why = messageOf(failure);
  const approvals = await storedApprovals(config).catch((cause: unknown) => {
    const message = why.includes(messageOf(cause)) ? why : `${why}\n${messageOf(cause)}`;
    throw new SallyportError('bad_setup', message, { cause });
  });
  process.stderr.write(visibleLines(`listing from the store, without arguments: ${why.split('\n')[0]}\n`));
  return approvals;
}

function withDraftcatFields(approval: Approval | StoredApproval): object {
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

function storedFields(approval: StoredApproval): Fields {
  const expires = approval.state === 'expired' ? `expired at ${approval.expires_at}` : deadlineOf(approval);
  return { agent: approval.agent, hash: approval.args_hash, asked: approval.asked_at, expires };
}

function liveFields(approval: Approval, options: OperatorOptions): Fields {
  return {
    agent: approval.agent,
    run: approval.run_id,
    server: approval.server,
    folder: approval.cwd,
    risk: approval.risk === 'normal' ? undefined : approval.risk,
    args: argumentLines(approval.args, 'none'),
    target: approval.precondition,
    why: approval.reason,
    today: approval.totals,
    expires: deadlineOf(approval),
    revision: String(approval.revision),
    approve: approveLine(approval, options),
  };
}

function deadlineOf({ expires_at: deadline }: Approval | StoredApproval): string {
  return `in ${formatDuration(Date.parse(deadline) - Date.now())}, at ${deadline}`;
}

function rowsOf(approval: Approval | StoredApproval, fields: Fields): string {
  const rows = Object.entries(fields).flatMap(([label, value]) =>
    [value || []]
      .flat()
      .map((line, index) => `  ${(index === 0 ? `${label}:` : '').padEnd(LABEL_WIDTH)}${line}`),
  );
  return [`${approval.action_id}  tool-gate / ${approval.tool}`, ...rows].map(visible).join('\n');
}

function approveLine({ action_id: id, revision }: Approval, { config, operator }: OperatorOptions): string {
  const flags = Object.entries({ revision, config, operator }).flatMap(([name, value]) =>
    value === undefined ? [] : [`--${name}`, String(value)],
  );
  // The agent chooses the id, and must not be able to choose a flag with it.
  const words = id.startsWith('-') ? [...flags, '--', id] : [id, ...flags];
  return commandLine(['sallyport', 'approve', ...words]);
}
