import type { GuardCost, ModuleCall } from '../../guards/module-contract.js';

/** `args` is canonical JSON. */
export type Question = Omit<ModuleCall, 'args'> & { args: string };

/** `cause` is in our words. `detail` is in the module's, and may quote an argument. */
export interface Failure {
  verdict: 'failed';
  cause: string;
  detail?: string;
}

export type ModuleAnswer =
  | { verdict: 'allow' }
  | { verdict: 'block' | 'ask'; reason: string }
  | { verdict: 'mutate'; args: string }
  | Failure;

export type TimedAnswer = ModuleAnswer & { spentMs?: number };

/** A thread's first message. */
export type Loaded = { verdict: 'loaded'; cost: GuardCost } | Failure;

export function failure(cause: string, detail?: string): Failure {
  return { verdict: 'failed', cause, detail };
}
