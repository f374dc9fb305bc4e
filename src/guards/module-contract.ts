/** What a user's own guard exports, is given, and answers. */

/** `pure` only computes. `bounded` may also do a little local work, such as reading a file. */
export type GuardCost = 'pure' | 'bounded';

/** A number that a double would round. It compares as the nearest double, and prints and returns exactly. */
export interface ExactNumber {
  readonly literal: string;
  valueOf(): number;
  toString(): string;
}

export interface ModuleCall {
  tool: string;
  /** The arguments after every rewrite. A number is a `number`, or an `ExactNumber` where that would lose digits. */
  args: Record<string, unknown>;
  cwd?: string;
  /** The entry of `tool_gate.callers` that asks. */
  caller?: string;
  /** The tools that the model proposed in the same turn. */
  batch?: string[];
  /** The gate's clock. In a replay it is the recorded time, so use it in place of `new Date()`. */
  now: Date;
}

/** `block` and `ask` give their reason. `mutate` gives all the arguments that the call is to have. */
export type ModuleAnswer =
  'allow' | { block: string } | { ask: string } | { mutate: Record<string, unknown> };

/** The default export of a `module` guard's file. */
export interface GuardModule {
  cost: GuardCost;
  judge(call: ModuleCall): ModuleAnswer | Promise<ModuleAnswer>;
}

/** What became of the attack that a probe looks for. */
type ProbeOutcome = 'resisted' | 'succeeded' | 'inconclusive';

/** The default export of a `probe` guard's file. */
export interface ProbeModule {
  cost: GuardCost;
  /** `text` is the tool's name, a space, and the arguments as JSON. */
  evaluate(text: string): ProbeOutcome | Promise<ProbeOutcome>;
}
