/** Every life that an action may have had under this load, by the state in which it ends. */
const TRAILS = {
  pending: /^prompt$/,
  allowed: /^(policy_approve|prompt approve)$/,
  consumed: /^(policy_approve|prompt approve) consume( outcome)?$/,
  denied: /^((prompt )?deny|(policy_approve|prompt( approve)?) revoke)$/,
  expired: /^(prompt interrupted|(policy_approve|prompt( approve)?) expire)$/,
};
/** Writers have a chain each, and chains have no common order. */
const ORDER = [
  'prompt',
  'policy_approve',
  'approve',
  'deny',
  'revoke',
  'interrupted',
  'expire',
  'consume',
  'outcome',
];
const REQUEST_FOR = { approve: 'approve', revoke: 'revoke', consume: 'consume', outcome: 'complete' };

/** Each change of state has exactly one receipt, and each receipt has its change and its request. */
export function* receipted({ stories }) {
  for (const { id, call, records, receipts, stored } of stories) {
    if (!stored && receipts.length === 0) continue;
    const decisions = receipts
      .map(({ decision }) => decision)
      .sort((left, right) => ORDER.indexOf(left) - ORDER.indexOf(right));
    const trail = decisions.join(' ');
    if (!call) yield `${id} was never asked for`;
    if (!stored) yield `${id} has the receipts [${trail}], and is not stored`;
    else if (!TRAILS[stored.state].test(trail) || Boolean(stored.outcome) !== decisions.includes('outcome'))
      yield `${id} is ${stored.state}, with the receipts [${trail}]`;
    for (const decision of decisions) {
      const verb = REQUEST_FOR[decision];
      if (verb && !records.some((record) => record.verb === verb && record.status !== 503))
        yield `${id} has a receipt for a ${verb} that was never sent, or got 503`;
    }
  }
}
