/** The simulated policy twice over: as YAML for the gate, and as data for the model. Amounts are whole tenths. */

export const MINUTE_MS = 60_000;
export const APPROVAL_WINDOW_MS = 60 * MINUTE_MS;
export const MAX_REPEATS = 2;

/** What a reload or a restart can change, and to what. */
export const CHOICES = {
  repeatMinutes: [10, 10, 10, 0],
  keepMinutes: [null, null, 0, 30, 10_080],
  reviewAbove: [3, 2],
  pastBudget: ['deny', 'approve'],
  allowsGrants: [true, true, true, false],
  hasDeputy: [true, false],
} as const;

export type Settings = { [Key in keyof typeof CHOICES]: (typeof CHOICES)[Key][number] };

export function yamlOf(settings: Settings): string {
  const deputy = settings.hasDeputy ? ', {name: deputy, token_env: DEPUTY_TOKEN}' : '';
  const byHuman = `require_approval: true, remember_approval: true, allow_grants: ${settings.allowsGrants}`;
  return `
timeouts: {operator_approval: 1h}
state: {retention: 90d${settings.keepMinutes === null ? '' : `, keep_arguments: ${settings.keepMinutes}m`}}
operators: [{name: admin, token_env: OPERATOR_TOKEN}${deputy}]
tool_gate:
  repeat_window: ${settings.repeatMinutes}m
  max_repeats: ${MAX_REPEATS}
  guards:
    - {kind: run_budget, tools: [pay, refund], arg: amount, max_total: 0.9, on_block: ${settings.pastBudget}}
  tools:
    - {name: pay, on_mismatch: deny, args: {amount: {review_above: ${settings.reviewAbove / 10}, max_per_day: 1}}}
    - {name: refund, on_mismatch: approve, args: {amount: {max_per_day: 0.6}}}
    - {name: mail, on_mismatch: approve, max_calls_per_day: 1, ${byHuman}}
    - {name: lookup, ${byHuman}}
`;
}

/** A daily cap of one tool, or the budget that a tree of runs has for several. */
export interface Limit {
  rule: string;
  kind: 'cap' | 'budget';
  most: number;
  /** Where a call counts as one, whatever its amount. */
  flatCost?: number;
}

const BUDGET: Limit = { rule: 'guard.run_budget', kind: 'budget', most: 9 };

/** In the order in which they are checked. */
export const LIMITS: Record<string, Limit[]> = {
  pay: [BUDGET, { rule: 'max_per_day.amount', kind: 'cap', most: 10 }],
  refund: [BUDGET, { rule: 'max_per_day.amount', kind: 'cap', most: 6 }],
  mail: [{ rule: 'max_calls_per_day', kind: 'cap', most: 10, flatCost: 10 }],
  lookup: [],
};

export const requiresApproval = (tool: string): boolean => tool === 'mail' || tool === 'lookup';

export function deniesPast({ kind }: Limit, tool: string, { pastBudget }: Settings): boolean {
  return kind === 'budget' ? pastBudget === 'deny' : tool === 'pay';
}

/** All that bears on one tool. An action is outdated while this differs from what it was at the ask. */
export function termsOf(tool: string, { reviewAbove, pastBudget, allowsGrants }: Settings): string {
  const own = {
    pay: [reviewAbove, pastBudget],
    refund: pastBudget,
    mail: allowsGrants,
    lookup: allowsGrants,
  };
  return String(own[tool]);
}
