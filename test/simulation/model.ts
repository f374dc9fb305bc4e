/**
 * The gate as its documentation describes it. It shares no code with the product, and works the other way
 * round: it expires at once, and adds totals up afresh. Amounts and counts are whole tenths.
 */

export const POLICY = `
timeouts: {operator_approval: 1h}
operators: [{name: admin, token_env: OPERATOR_TOKEN}]
tool_gate:
  repeat_window: 0s
  tools:
    - {name: pay, on_mismatch: deny, args: {amount: {review_above: 0.3, max_per_day: 1}}}
    - {name: refund, on_mismatch: approve, args: {amount: {max_per_day: 0.6}}}
    - {name: mail, on_mismatch: approve, require_approval: true, max_calls_per_day: 1}
`;
export const WINDOW_MS = 3_600_000;
export const DAY_MS = 86_400_000;

interface Rule {
  capName: string;
  cap: number;
  pastCap: 'deny' | 'ask';
  cost(tenths: number): number;
  needsHuman(tenths: number): boolean;
}

const amount = { capName: 'max_per_day.amount', cost: (tenths: number) => tenths };
export const RULES: Record<string, Rule> = {
  pay: { ...amount, cap: 10, pastCap: 'deny', needsHuman: (tenths) => tenths > 3 },
  refund: { ...amount, cap: 6, pastCap: 'ask', needsHuman: () => false },
  mail: { capName: 'max_calls_per_day', cost: () => 10, cap: 10, pastCap: 'ask', needsHuman: () => true },
};

export interface Call {
  id: string;
  tool: string;
  tenths: number;
  precondition?: string;
}

export interface Action extends Call {
  state: 'pending' | 'allowed' | 'denied' | 'expired' | 'consumed';
  rule?: string;
  askedAtMs: number;
  expiresAtMs: number;
  waiters: number;
  revision: number;
  /** How far past its cap the human was told that it would go. */
  shownOvershoot: number;
  /** The total that the human was told it comes on top of. */
  shownSpent: number;
  allowedOnDay?: number;
  outcome?: string;
  /** The `decision` of each receipt that it must have, in order. */
  receipts: readonly string[];
}

export interface Model {
  nowMs: number;
  actions: Record<string, Action>;
  /** The cases that this history has met, so that a run can show that it was worth making. */
  cases: Set<string>;
}

/** An action's fields are replaced and never changed in place, so a shallow copy of each is enough. */
export function copyOf({ actions, cases, ...rest }: Model): Model {
  const copies = Object.values(actions).map((action) => [action.id, { ...action }]);
  return { ...structuredClone(rest), actions: Object.fromEntries(copies), cases: new Set(cases) };
}

export const argsOf = ({ tenths }: Call): string => `{"amount":${tenths / 10}}`;
export const dayOf = (atMs: number): number => Math.floor(atMs / DAY_MS);
export const isOpen = ({ state }: Action): boolean => state === 'pending' || state === 'allowed';

function spentOn({ actions, nowMs }: Model, tool: string): number {
  return Object.values(actions)
    .filter((action) => action.tool === tool && action.allowedOnDay === dayOf(nowMs))
    .filter(({ state }) => state === 'allowed' || state === 'consumed')
    .reduce((sum, action) => sum + RULES[tool].cost(action.tenths), 0);
}

/** How far past today's cap this call would take its tool. */
export function overshootOf(model: Model, { tool, tenths }: Call): number {
  return Math.max(0, spentOn(model, tool) + RULES[tool].cost(tenths) - RULES[tool].cap);
}

export function change(action: Action, receipt: string, changes: Partial<Action>): void {
  Object.assign(action, changes, { receipts: [...action.receipts, receipt] });
}

export function allow(model: Model, action: Action, receipt: string): void {
  change(action, receipt, { state: 'allowed', allowedOnDay: dayOf(model.nowMs) });
}

export function show(model: Model, action: Action): void {
  change(action, 'prompt', {
    revision: action.revision + 1,
    shownOvershoot: overshootOf(model, action),
    shownSpent: spentOn(model, action.tool),
  });
}

const DECISIONS = {
  pending: 'pending',
  allowed: 'allow',
  consumed: 'allow',
  denied: 'deny',
  expired: 'deny',
};

/** The fields of an answer that the model foretells. One that is `undefined` must be absent. */
export type Expected = Record<string, unknown>;

export function answer({ state, rule, revision, outcome }: Action, changes?: Expected): Expected {
  return {
    refused: false,
    decision: DECISIONS[state],
    state,
    permit: undefined,
    revision: state === 'pending' ? revision : undefined,
    ...(rule && { rule }),
    ...(outcome && { execution_status: outcome }),
    ...changes,
  };
}

export function refusal(action: Action, rule?: string): Expected {
  return answer(action, { refused: true, decision: 'deny', ...(rule && { rule }) });
}
