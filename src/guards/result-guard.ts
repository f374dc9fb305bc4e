import type { TObject } from '@sinclair/typebox';
import type { Json } from '../wire/json.js';
import type { CallCheck, GuardKind, Memory, ToolResult, TwoSteps } from './guard.js';

/** The order in which result guards run, whatever the config's: nothing is cut before it is scanned and masked. */
export const PHASES = ['scan', 'mask', 'cut'] as const;

/** `reason` is stored, so it holds no text of the result. */
export type ResultObjection =
  { verdict: 'block'; reason: string } | { verdict: 'redact'; reason: string; content: Json };

export interface ResultCheck {
  phase: (typeof PHASES)[number];
  judge?(result: ToolResult): ResultObjection | undefined;
  /** In place of `judge`: gives the reason to cut a result, by the run's memory if the call had a run. */
  judgeInRun?: TwoSteps<ToolResult, Memory | undefined, string | undefined>;
  /** Gives what the model sees if `judgeInRun` objects. It is worked out beforehand, in case it is needed. */
  cut?(content: Json): Json;
  /** A check of every later call, such as that a mask is not written back. */
  calls?: CallCheck;
}

export type ResultGuardKind<Options extends TObject = TObject> = GuardKind<Options, ResultCheck>;

export function resultGuard<Options extends TObject>(kind: ResultGuardKind<Options>): ResultGuardKind {
  return kind as unknown as ResultGuardKind;
}
