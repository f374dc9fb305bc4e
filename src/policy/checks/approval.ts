/** The checks that send a call to a person though nothing is wrong with it. */

import { amountOf } from '../../wire/amount.js';
import { failed, passed } from '../decision.js';
import { reasonsOf, ruleCheck } from './check.js';

export const requiredApproval = ruleCheck('require_approval', ({ config }) => {
  if (config.risk === 'high')
    return [failed('risk', 'ask', 'approval', 'a high-risk tool always needs approval')];
  return config.require_approval
    ? [failed('require_approval', 'ask', 'approval', 'the rule requires approval')]
    : [];
});

/** Thresholds are checked even where every call needs approval, because a grant waives only that approval. */
export const reviewThresholds = ruleCheck('review_above', ({ args }, call) =>
  args.flatMap(({ key, select, reviewAbove }) => {
    if (!reviewAbove) return [];
    const name = `review_above.${key}`;
    const culprit = select(call.args).values.find((item) => amountOf(item)?.gt(reviewAbove));
    if (culprit === undefined) return passed(name);
    const mismatch = { problem: `is above review_above ${reviewAbove.toFixed()}`, culprit };
    return failed(name, 'ask', 'review', ...reasonsOf(`above the review threshold — ${key}`, mismatch));
  }),
);
