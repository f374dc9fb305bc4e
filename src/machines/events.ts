import type { ActionState, Decider } from '../wire/action.js';

/** An action's machine took a step, and the step is committed. It holds no argument value. */
export interface ActionEvent {
  type: 'action';
  actionId: string;
  tool: string;
  agent: string;
  /** The machine's event, such as `approve`. */
  event: string;
  from: ActionState;
  to: ActionState;
  decidedBy?: Decider;
  rule?: string;
  operator?: string;
  receiptId: string;
}

/** Work that no caller waits for, such as a sweep, failed. It will be tried again. */
export interface FaultEvent {
  type: 'fault';
  message: string;
}

export type GateEvent = ActionEvent | FaultEvent;
