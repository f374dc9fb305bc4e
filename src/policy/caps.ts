import Big from 'big.js';
import type { CapUse } from '../wire/action.js';
import { amountOf } from '../wire/amount.js';
import { compileSelector } from '../wire/selector.js';
import type { Constraint } from './constraints/constraint.js';
import type { Call, Facts } from './verdict.js';

const ZERO = new Big(0);
const ONE_CALL: Measure = { sum: new Big(1), partial: false };

/** A limit on one of a rule's daily totals. */
export interface Cap {
  /** `max_per_day.amount`, or `max_calls_per_day`. */
  rule: string;
  /** `args.amount`, or `calls`. */
  counter: string;
  /** For people: `amount`, or `calls`. */
  label: string;
  limit: Big;
  /** For people: `max_per_day 10000`. */
  setting: string;
  /** What a call adds. A call that leaves an optional argument out is `exempt`. */
  measure(call: Call): Measure;
}

/** `partial` is a sum over items of which some could not be counted. */
export type Measure = { sum: Big; partial: boolean } | 'uncountable' | 'exempt';

export function capsOf(constraints: [string, Constraint][], maxCalls: number | undefined): Cap[] {
  const caps = constraints.flatMap(([key, { max_per_day: limit, optional }]) =>
    limit === undefined ? [] : [amountCap(key, limit, optional)],
  );
  return maxCalls === undefined ? caps : [...caps, callCap(maxCalls)];
}

function amountCap(key: string, limit: string, optional: boolean): Cap {
  const select = compileSelector(key);
  return {
    rule: `max_per_day.${key}`,
    counter: `args.${key}`,
    label: key,
    limit: new Big(limit),
    setting: `max_per_day ${limit}`,
    measure({ args }: Call): Measure {
      const { values, missing, misshapen } = select(args);
      const amounts = values.map(amountOf).filter((amount): amount is Big => amount?.gte(ZERO) === true);
      const partial = misshapen || (missing && !optional) || amounts.length < values.length;
      if (amounts.length === 0) return partial ? 'uncountable' : 'exempt';
      return { sum: amounts.reduce((sum, amount) => sum.plus(amount)), partial };
    },
  };
}

function callCap(limit: number): Cap {
  return {
    rule: 'max_calls_per_day',
    counter: 'calls',
    label: 'calls',
    limit: new Big(limit),
    setting: `max_calls_per_day ${limit}`,
    measure: () => ONE_CALL,
  };
}

/** How a call of this measure stands against a cap today. */
export function capUseOf(cap: Cap, measure: Measure, { totals }: Facts): CapUse {
  const used = totals.get(cap.counter) ?? '0';
  const text = `${cap.label}: ${used} allowed today, ${cap.setting}`;
  const use: CapUse = { rule: cap.rule, limit: cap.limit.toFixed(), used, over: '0', text };
  if (measure === 'exempt') use.adds = '0';
  else if (measure === 'uncountable') use.text += " (this call's amount cannot be counted)";
  else {
    const total = measure.sum.plus(used);
    use.adds = measure.sum.toFixed();
    if (measure.partial) use.text += " (part of this call's amount cannot be counted)";
    if (total.gt(cap.limit)) use.over = total.minus(cap.limit).toFixed();
  }
  return use;
}
