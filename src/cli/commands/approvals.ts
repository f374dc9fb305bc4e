/** The commands that list and decide the calls that wait for a human. */

import type { Command } from 'commander';
import type { OperatorOptions } from '../../operator/access.js';
import { findAccess } from '../../operator/access.js';
import type { HumanDecision } from '../../operator/client.js';
import { listPending, sendDecision } from '../../operator/client.js';
import type { StoredApproval } from '../../operator/store.js';
import { loadConfig } from '../../policy/config/load.js';
import type { PendingApproval } from '../../wire/answer.js';
import { argumentLines } from '../../wire/argument-lines.js';
import { formatDuration } from '../../wire/duration.js';
import { messageOf, SallyportError } from '../../wire/errors.js';
import type { Json } from '../../wire/json.js';
import { visible } from '../../wire/visible.js';
import { commandLine } from '../../wire/words.js';
import { operatorCommand, wholeNumberFrom } from '../options.js';
import { printError, show } from '../print.js';

type Approval = PendingApproval<Json>;
type Fields = Record<string, string | string[] | undefined>;
type DecisionOptions = OperatorOptions & Pick<HumanDecision, 'note' | 'revision'>;

const LABEL_WIDTH = 10;
const PAST_TENSE = { approve: 'approved', deny: 'denied' } as const;

export function commands(): Command[] {
  return [
    operatorCommand('pending', 'list the calls that wait for a human').action(pending),
    decisionCommand('approve', 'let a waiting call run, once', 'the first'),
    decisionCommand('deny', 'refuse a waiting call, with a note for the agent', 'any'),
  ];
}

function decisionCommand(verb: HumanDecision['verb'], description: string, revision: string): Command {
  return operatorCommand(verb, description)
    .argument('<id>', 'the action, as `sallyport pending` lists it')
    .option('--note <text>', 'words that the agent receives with the decision')
    .option('--revision <number>', `the showing that you judged (default: ${revision})`, wholeNumberFrom(1))
    .action((id: string, options: DecisionOptions) => decide(verb, id, options));
}

async function decide(
  verb: HumanDecision['verb'],
  actionId: string,
  options: DecisionOptions,
): Promise<void> {
  const { note, revision } = options;
  const { answer, counted } = await sendDecision(findAccess(options), { verb, actionId, note, revision });
  show(options, answer, counted ? `${PAST_TENSE[verb]} ${actionId}` : []);
  if (counted) return;
  const help = answer.state === 'pending' ? '\n  see it as it now stands with `sallyport pending`' : '';
  throw new SallyportError(
    'conflict',
    `could not ${verb} ${visible(`${actionId}: ${answer.reason}`)}${help}`,
  );
}

async function pending(options: OperatorOptions): Promise<void> {
  const approvals = await askGate(options).catch((error: unknown) => askStore(options, error));
  const lines = approvals.flatMap((approval) => ['', ...linesOf(approval, options)]).slice(1);
  show(options, approvals.map(withDraftcatFields), lines.length > 0 ? lines : 'No gates open.');
}

async function askGate(options: OperatorOptions): Promise<Approval[]> {
  return listPending(findAccess(options));
}

/** Serves a user who has no operator token or whose gate is down, unless that gate is on another machine. */
async function askStore({ config }: OperatorOptions, failure: unknown): Promise<StoredApproval[]> {
  const code = failure instanceof SallyportError && failure.code;
  const isElsewhere = process.env.SALLYPORT_URL && config === undefined;
  if (code !== 'bad_setup' && (code !== 'unavailable' || isElsewhere)) throw failure;

  const { storedApprovals } = await import('../../operator/store.js');
  const why = messageOf(failure);
  const read = async (): Promise<StoredApproval[]> => storedApprovals(loadConfig(config));
  const approvals = await read().catch((cause: unknown) => {
    const message = why.includes(messageOf(cause)) ? why : `${why}\n${messageOf(cause)}`;
    throw new SallyportError('bad_setup', message, { cause });
  });
  printError(`listing from the store, without arguments: ${why.split('\n')[0]}`);
  return approvals;
}

function linesOf(approval: Approval | StoredApproval, options: OperatorOptions): string[] {
  const fields = 'args' in approval ? liveFields(approval, options) : storedFields(approval);
  const rows = Object.entries(fields).flatMap(([label, value]) =>
    [value || []]
      .flat()
      .map((line, index) => `  ${(index === 0 ? `${label}:` : '').padEnd(LABEL_WIDTH)}${line}`),
  );
  return [`${approval.action_id}  tool-gate / ${approval.tool}`, ...rows];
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

function approveLine({ action_id: id, revision }: Approval, { config, operator }: OperatorOptions): string {
  const flags = Object.entries({ revision, config, operator }).flatMap(([name, value]) =>
    value === undefined ? [] : [`--${name}`, String(value)],
  );
  // The agent chooses the id, and must not be able to choose a flag with it.
  const words = id.startsWith('-') ? [...flags, '--', id] : [id, ...flags];
  return commandLine(['sallyport', 'approve', ...words]);
}
