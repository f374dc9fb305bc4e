import fc from 'fast-check';
import { expect } from 'vitest';
import { parseJson } from '../../src/wire/parse-json.js';
import { decideCall, policyFrom } from '../policy/verdict-for.js';
import { fuzz } from './fuzz.js';

const policy = policyFrom(`- name: pay
  on_mismatch: deny
  other_args: deny
  max_calls_per_day: 5
  args:
    amount: {min: 1, review_above: 100, max: 1000, max_per_day: 2000}
    currency: {one_of: [USD, EUR]}
    /lines/*/sku: {regex: "^[a-z]+$", optional: true}
- {match: "post_*", args: {currency: {glob: "U*"}}}
- {name: post_all, risk: high}`);

const SECRET = 'hunter2';
const odd = fc.oneof(
  fc.jsonValue({ maxDepth: 2 }),
  fc.constantFrom(SECRET, [SECRET], null, '', ['USD'], [50]),
);
const mostly = (usual) => fc.oneof({ arbitrary: usual, weight: 5 }, odd);
const amount = fc.oneof(
  fc.integer({ min: -1, max: 150 }),
  fc.constantFrom(0.99, 1, 100, 100.01, 1000, 1000.01),
);
const calls = fc.record({
  tool: mostly(fc.constantFrom('pay', 'pay', 'pay', 'Pay', 'post_a', 'post_all', '__proto__')).map((tool) =>
    typeof tool === 'string' ? tool : '',
  ),
  args: fc.record(
    {
      amount: mostly(fc.oneof(amount, amount.map(String))),
      currency: mostly(fc.constantFrom('USD', 'USD', 'EUR', 'usd')),
      lines: mostly(
        fc.array(mostly(fc.record({ sku: mostly(fc.constantFrom('a', 'b', 'a\n')) })), { maxLength: 2 }),
      ),
      Amount: amount,
    },
    { requiredKeys: ['amount', 'currency'] },
  ),
  count: fc.nat(5),
  spent: fc.constantFrom(0, 1000, 1900, 2000),
});

const isCollection = (value) => value !== null && typeof value === 'object';

function lineFits(line) {
  if (line === null) return true;
  if (!isCollection(line) || Array.isArray(line)) return false;
  const { sku } = line;
  return sku === undefined || (sku !== null && !isCollection(sku) && /^[a-z]+$/.test(String(sku)));
}

/** The policy above, written out by hand. */
function expected({ tool, args: { amount, currency, lines = null, ...others }, count, spent }) {
  if (tool === 'post_all') return 'ask';
  if (/^post_[^/]*$/.test(tool))
    return typeof currency === 'string' && /^U[^/]*$/.test(currency) ? 'allow' : 'ask';
  const value =
    ['string', 'number'].includes(typeof amount) && !/[box]/i.test(amount) ? Number(amount) : Number.NaN;
  const fits = [
    tool === 'pay' && count < 5 && Object.keys(others).length === 0,
    value >= 1 && value <= 1000 && spent + value <= 2000,
    currency === 'USD' || currency === 'EUR',
    lines === null || (isCollection(lines) && Object.values(lines).every(lineFits)),
  ];
  if (fits.includes(false)) return 'deny';
  return value > 100 ? 'ask' : 'allow';
}

fuzz(
  'a decision agrees with its policy written out by hand, and its stored reasons hold no value',
  calls,
  (call) => {
    const totals = new Map([
      ['calls', String(call.count)],
      ['args.amount', String(call.spent)],
    ]);
    const { decision, reason, checks } = decideCall(
      policy,
      { tool: call.tool, args: parseJson(JSON.stringify(call.args)) },
      { usedOf: ({ counter }) => totals.get(counter) ?? '0' },
    );
    expect(decision).toBe(expected(call));
    if (call.tool !== SECRET) expect(JSON.stringify([reason, checks])).not.toContain(SECRET);
  },
  { share: 2 },
);
