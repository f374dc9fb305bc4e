import { type Admission, prepareAdmission } from '../../policy/guards/results.js';
import type { StoredAction } from '../../store/store.js';
import { SallyportError } from '../../wire/errors.js';
import { parseJson } from '../../wire/parse-json.js';
import { writeJson } from '../../wire/write-json.js';
import { WRONG_BINDING } from '../action.js';
import { type ActionAddress, reach, resolveAction, step } from '../actions.js';
import { Ledger } from '../runs/ledger.js';
import { prepareNotes } from '../runs/notes.js';
import type { Supervisor } from '../supervisor.js';

interface ResultReport extends ActionAddress {
  bindingHash: string;
  /** JSON text. */
  content: string;
  isError: boolean;
}

export interface Admitted extends Pick<Admission, 'verdict' | 'findings' | 'terminates'> {
  /** JSON text. Absent on an allow, where the model may see the result as it is. */
  content?: string;
}

/** Judges the result of a consumed call, once, and lets the run's guards take note of it. */
export async function admit(supervisor: Supervisor, report: ResultReport): Promise<Admitted> {
  const { policy, store } = supervisor;
  const { bindingHash, isError } = report;
  const stored = reach(await store.read((view) => resolveAction(view, report.actionId)), report);
  demandConsumed(stored, bindingHash);

  const { actionId, tool, runId } = stored.binding;
  const result = { actionId, tool, content: parseJson(report.content), isError };
  const finish = prepareAdmission(policy.guards, result);
  const takeNotes = runId ? prepareNotes(policy, (check) => check.onResult?.(result)) : undefined;

  return supervisor.runWith(report, (turn, action) => {
    const ledger = Ledger.of(turn, action.binding);
    const { verdict, content, findings, terminates } = finish((guardId) => ledger?.memoryFor(guardId));
    if (!step(turn, action, { type: 'admit', bindingHash, result: { verdict, findings } }))
      throw new SallyportError('conflict', 'a result has already been accepted for this action');
    if (ledger) {
      ledger.receiveResult(actionId);
      takeNotes?.(ledger, { nowMs: turn.transaction.nowMs, isWithheld: verdict === 'block' });
      if (terminates) ledger.terminate();
      ledger.save();
    }
    return { verdict, content: verdict === 'allow' ? undefined : writeJson(content), findings, terminates };
  });
}

function demandConsumed({ binding, state }: StoredAction, bindingHash: string): void {
  if (bindingHash !== binding.bindingHash) throw new SallyportError('conflict', WRONG_BINDING.reason);
  if (state !== 'consumed') throw new SallyportError('conflict', 'only a consumed permit has a result');
}
