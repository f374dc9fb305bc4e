import { writeNotes } from '../../policy/guards/notes.js';
import { type Admission, admitResult } from '../../policy/guards/results.js';
import { SallyportError } from '../../wire/errors.js';
import { type ActionAddress, reach, resolveAction, step } from '../actions.js';
import { WRONG_BINDING } from '../refusals.js';
import { Ledger } from '../runs/ledger.js';
import type { Supervisor } from '../supervisor.js';

interface ResultReport extends ActionAddress {
  bindingHash: string;
  /** JSON text. */
  content: string;
  isError: boolean;
}

/** Checks the result of a consumed call, once, and lets the run's guards take note of it. */
export async function admit(supervisor: Supervisor, report: ResultReport): Promise<Admission> {
  const { bindingHash, content, isError } = report;
  const stored = reach(await supervisor.store.read((view) => resolveAction(view, report.actionId)), report);
  if (bindingHash !== stored.binding.bindingHash) throw new SallyportError('conflict', WRONG_BINDING.reason);
  if (stored.state !== 'consumed')
    throw new SallyportError('conflict', 'only a consumed permit has a result');

  const { actionId, tool, runId } = stored.binding;
  const result = { actionId, tool, content, isError, isInRun: runId !== '' };
  return supervisor.prepare(
    'result',
    tool,
    () => result,
    ({ reading, notes }) =>
      supervisor.writeAction(report, (turn, action) => {
        const { guards } = turn.policy;
        const ledger = Ledger.of(turn, action.binding);
        const admission = admitResult(guards, reading, (guardId) => ledger?.memoryFor(guardId));
        const { verdict, findings, terminates } = admission;
        if (!step(turn, action, { type: 'admit', bindingHash, result: { verdict, findings } }))
          throw new SallyportError('conflict', 'a result has already been accepted for this action');
        if (ledger) {
          ledger.receiveResult(actionId);
          writeNotes(guards, notes, ledger, {
            nowMs: turn.transaction.nowMs,
            isWithheld: verdict === 'block',
          });
          if (terminates) ledger.terminate();
          ledger.save();
        }
        return admission;
      }),
  );
}
