import { SallyportError } from '../../wire/errors.js';
import { noteEnd } from '../runs/activity.js';
import { Ledger } from '../runs/ledger.js';
import { prepareNotes } from '../runs/notes.js';
import { joinParent } from '../runs/placement.js';
import type { RunAddress } from '../runs/run.js';
import type { Supervisor } from '../supervisor.js';

interface RunInput extends RunAddress {
  /** The user's own words. */
  text: string;
  /** It came with an agent's token, which the model may be able to reach. */
  isFromAgent?: boolean;
  parentRunId?: string;
}

/** Opens a run if it is new, and lets the guards take note of what its user said. */
export function runInput(supervisor: Supervisor, input: RunInput): Promise<void> {
  const takeNotes = prepareNotes(supervisor.policy, (check) => check.onInput?.(input.text));
  return supervisor.runForGate((turn) => {
    if (input.isFromAgent && turn.policy.hasRunToken)
      throw new SallyportError(
        'forbidden',
        "only the token in `tool_gate.run_token_env` may post a run's input",
      );
    const refusal = input.parentRunId === undefined ? undefined : joinParent(turn, input, input.parentRunId);
    if (refusal) throw new SallyportError('conflict', refusal.reason);
    const ledger = Ledger.of(turn, input);
    if (!ledger) return;
    // Its place is fixed too, so that the model cannot move it into a tree that trusts other words.
    if (turn.policy.hasRunToken) Object.assign(ledger.run, { isOpened: true, isRooted: true });
    takeNotes(ledger, { nowMs: turn.transaction.nowMs });
    ledger.save();
  });
}

export function endRun(supervisor: Supervisor, address: RunAddress): Promise<void> {
  return supervisor.runForGate((turn) => {
    const ledger = Ledger.of(turn, address);
    noteEnd(turn.transaction, address);
    ledger?.end();
    ledger?.save();
  });
}
