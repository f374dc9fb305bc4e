import { expect, test } from 'vitest';
import { startGate } from '../harness/gate.js';

const tools = `
  - {name: capped, args: {amount: {max_per_day: 100}}}
  - {name: reviewed, args: {amount: {review_above: 100}}}`;
const askOf = (tool, amount) => `{"tool":"${tool}","mode":"async","args":{"amount":${amount}}}`;

test.each([
  ['a large exponent', '1e400'],
  ['a long exponent', `1e${'9'.repeat(400)}`],
  ['too many digits', `5000.${'1'.repeat(100)}`],
  ['too many digits in a string', `"${'1'.repeat(5000)}"`],
])('an amount with %s is denied by naming the limit, and no human can release it', async (_, amount) => {
  const gate = await startGate({ tools });
  for (const tool of ['capped', 'reviewed']) {
    const answer = await gate.ask(askOf(tool, amount));
    expect(answer).toMatchObject({ decision: 'deny', rule: 'args.amount' });
    expect(answer.reason).toContain('100 digits, exponent ±308');
  }
  expect(await gate.pending()).toEqual([]);
});

test('a value that is no number at all still goes to a human', async () => {
  const gate = await startGate({ tools });
  const answer = await gate.ask(askOf('capped', '"plenty"'));
  expect(answer).toMatchObject({ decision: 'pending', reason: expect.stringContaining('is not a number') });
});
