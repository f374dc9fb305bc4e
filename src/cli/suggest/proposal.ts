import type { Rule } from '../../policy/rule.js';
import type { PastCall } from '../replay/history.js';
import type { Edit } from './edits.js';

/** One change to one rule, not yet proved. */
export interface Proposal {
  /** The rule's `name` or `match`. */
  tool: string;
  change: string;
  /** Their paths start at the rule. */
  edits: Edit[];
}

/** The prompts that one rule raises under the present policy, by what humans did about them. */
export interface Evidence {
  rule: Rule;
  /** The approved calls that only `check` held, and the refused or unanswered ones that it held at all. */
  heldBy(check: string): { approved: PastCall[]; refused: PastCall[] };
  minimum: number;
  /** The gate's own files, which no folder may take in. */
  guarded: string[];
}
