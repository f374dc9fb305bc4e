import { SallyportError } from '../../wire/errors.js';
import type { Supervisor } from '../supervisor.js';
import { noteEnd } from './activity.js';
import { Ledger } from './ledger.js';
import { prepareNotes } from './notes.js';
import { joinParent } from './placement.js';
import type { RunAddress } from './run.js';

interface RunInput extends RunAddress {
  /** The user's own words. */
  text: string;
  /** Present if the prompt holds something that is not the user's own. */
  untrustedText?: string;
  /** It came with an agent's token, which the model may be able to reach. */
  isFromAgent?: boolean;
  parentRunId?: string;
}

/** Opens a run if it is new, and lets the guards take note of what its prompt holds. */
export function runInput(supervisor: Supervisor, input: RunInput): Promise<void> {
  const { text, untrustedText, parentRunId, isFromAgent } = input;
  const noteTrusted = prepareNotes(supervisor.policy, (check) => check.onInput?.(text));
  const noteUntrusted =
    untrustedText === undefined
      ? undefined
      : prepareNotes(supervisor.policy, (check) => check.onUntrustedInput?.(untrustedText));
  // Untrusted text only makes the guards stricter, so any token may report it.
  const isOnlyUntrusted = untrustedText !== undefined && text === '' && parentRunId === undefined;
  return supervisor.write((turn) => {
    if (isFromAgent && turn.policy.hasRunToken && !isOnlyUntrusted)
      throw new SallyportError(
        'forbidden',
        "only the token in `tool_gate.run_token_env` may post a run's input",
      );
    const refusal = parentRunId === undefined ? undefined : joinParent(turn, input, parentRunId);
    if (refusal) throw new SallyportError('conflict', refusal.reason);
    const ledger = Ledger.of(turn, input);
    if (!ledger) return;
    // Its place is fixed too, so that the model cannot move it into a tree that trusts other words.
    if (turn.policy.hasRunToken && !isFromAgent)
      Object.assign(ledger.run, { isOpened: true, isRooted: true });
    // A move into another tree would leave behind the fact that it has read untrusted text.
    if (noteUntrusted) ledger.run.isRooted = true;
    const moment = { nowMs: turn.transaction.nowMs };
    noteTrusted(ledger, moment);
    noteUntrusted?.(ledger, moment);
    ledger.save();
  });
}

export function endRun(supervisor: Supervisor, address: RunAddress): Promise<void> {
  return supervisor.write((turn) => {
    const ledger = Ledger.of(turn, address);
    noteEnd(turn.transaction, address);
    ledger?.end();
    ledger?.save();
  });
}
