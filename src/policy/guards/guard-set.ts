import type { TObject } from '@sinclair/typebox';
import { PREDICATES } from '../../guards/contracts/contract.js';
import {
  type CallCheck,
  type Enforcement,
  type GuardKind,
  PHASES,
  type ResultCheck,
  type Traits,
} from '../../guards/guard.js';
import { CALL_GUARDS, RESULT_GUARDS } from '../../guards/kinds.js';
import { toolMatcher } from '../../guards/tool-names.js';
import { hashConfig, sha256 } from '../../wire/hash.js';
import type { GuardConfig } from '../config/guards.js';
import type { Config } from '../config/schema.js';
import { type RunBudgets, runBudgetsOf } from '../limits/run-budgets.js';

/** One guard of the config, or one predicate of a contract, ready to run. */
export interface Guard<Check = CallCheck> extends Traits {
  /** Findings name the guard by this. */
  name: string;
  /** Decisions name it by this: `guard.<name>` or `contract.<kind>`. */
  rule: string;
  /** No other guard of the set has this id, so it keys the guard's memory. */
  id: string;
  config: GuardConfig;
  /** The hash of its whole config, which the policy's hashes cover. */
  hash: string;
  enforcement: Enforcement;
  asksHuman: boolean;
  appliesTo(tool: string): boolean;
  check: Check;
  budgets?: RunBudgets;
  /** The watchdog's measurements since the policy was loaded. */
  timing: { calls: number; totalMs: number; longestMs: number };
}

export interface GuardSet {
  /** Contracts first, and then guards in the order of the config. */
  calls: Guard[];
  /** Result guards are in the order of their phases. */
  results: Guard<ResultCheck>[];
  /** The hash of the guards that remember a run's text. It is empty when there are none. */
  memoryHash: string;
}

export function compileGuards(gate: Config['tool_gate']): GuardSet {
  const taken = new Map<string, number>();
  function guardOf<Check>(config: GuardConfig, kind: GuardKind<TObject, Check> | undefined): Guard<Check> {
    if (!kind) throw new Error(`no guard has the kind ${config.kind}`);
    const appliesTo = config.tools ? toolMatcher(config.tools) : () => true;
    const name = config.name ?? config.kind;
    const ordinal = (taken.get(name) ?? 0) + 1;
    taken.set(name, ordinal);
    const enforcement = config.enforcement ?? gate.enforcement;
    return {
      ...kind,
      name,
      rule: `guard.${name}`,
      id: `${name}#${ordinal}`,
      config,
      hash: hashConfig({ ...config, enforcement }),
      enforcement,
      asksHuman: config.on_block === 'approve',
      appliesTo,
      check: kind.compile({ ...config }, appliesTo),
      timing: { calls: 0, totalMs: 0, longestMs: 0 },
    };
  }

  const { contracts = [] } = gate;
  if (typeof contracts === 'string') throw new Error('the contracts file has not been read');
  const predicates = contracts.flatMap(({ tool, predicates }) =>
    predicates.map((predicate): Guard => {
      const name = `contract.${predicate.kind}`;
      // The id holds no position, so that an edit to another contract leaves this one's memory where it is.
      const id = JSON.stringify([name, tool.toLowerCase(), predicate.argument]);
      return {
        ...guardOf({ ...predicate, name, tools: [tool] }, PREDICATES[predicate.kind]),
        rule: name,
        id,
      };
    }),
  );
  const results = gate.result_guards.map((config) => guardOf(config, RESULT_GUARDS[config.kind]));
  const calls = [
    ...predicates,
    ...gate.guards.map((config) => guardOf(config, CALL_GUARDS[config.kind])),
    ...results.flatMap(callSideOf),
  ];
  for (const guard of calls) guard.budgets = guard.check.budgets && runBudgetsOf(guard, guard.check.budgets);
  const listeners = calls.filter(({ check }) => check.onInput || check.onAllow || check.onResult);
  return {
    calls,
    results: results.toSorted(
      (left, right) => PHASES.indexOf(left.check.phase) - PHASES.indexOf(right.check.phase),
    ),
    memoryHash: listeners.length > 0 ? sha256(listeners.map(({ hash }) => hash).join()) : '',
  };
}

/** A result guard may watch later calls of any tool, and may need its own tools' calls to be made in a run. */
function callSideOf(guard: Guard<ResultCheck>): Guard[] {
  const { check, needsRun } = guard;
  if (check.calls) return [{ ...guard, check: check.calls, appliesTo: () => true }];
  return needsRun ? [{ ...guard, check: {} }] : [];
}

export function needsRun(guard: Guard, tool: string): boolean {
  return Boolean(guard.needsRun && (guard.appliesTo(tool) || guard.check.watches?.(tool)));
}

/** What one guard made of something, as plain data that any compiled copy of the same config can finish. */
export interface GuardReading<Found> {
  guardId: string;
  found: Found | 'failed';
  spentMs: number;
}

/** Runs a guard's first half. What it throws may quote an argument, so none of that is kept. */
export function readWith<Found>({ id }: Guard<unknown>, read: () => Found | 'failed'): GuardReading<Found> {
  const startMs = performance.now();
  let found: Found | 'failed';
  try {
    found = read();
  } catch {
    found = 'failed';
  }
  return { guardId: id, found, spentMs: performance.now() - startMs };
}

/** A transaction may run again with the same reading, whose time must count only once. */
const counted = new WeakSet<GuardReading<unknown>>();

/** Runs the second half of a reading, and adds the time of both halves to its guard's `timing`. */
export function finishWith<Check, Outcome>(
  guards: Guard<Check>[],
  reading: GuardReading<unknown>,
  calls: number,
  finish: (guard: Guard<Check>) => Outcome,
): Outcome {
  const guard = guards.find(({ id }) => id === reading.guardId);
  if (!guard) throw new Error(`the reading is of another config, which has a guard ${reading.guardId}`);
  if (!counted.has(reading)) addTime(guard, reading.spentMs, calls);
  counted.add(reading);
  const startMs = performance.now();
  try {
    return finish(guard);
  } finally {
    addTime(guard, performance.now() - startMs);
  }
}

export function addTime({ timing }: Guard<unknown>, spentMs: number, calls = 0): void {
  timing.calls += calls;
  timing.totalMs += spentMs;
  timing.longestMs = Math.max(timing.longestMs, spentMs);
}
