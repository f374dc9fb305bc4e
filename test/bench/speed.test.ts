import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { askOf, MIXES } from '../../bench/speed/calls.js';
import { summarize } from '../../bench/speed/report.js';
import { startGate } from '../harness/gate.js';

test("the benchmark's policy has twenty tools, and allows every call of its load", async () => {
  const gate = await startGate({ config: readFileSync('bench/speed/sallyport.yaml', 'utf8') });
  expect((await gate.request('/gate/tools')).json.tools).toHaveLength(20);
  for (const [n, call] of MIXES.spread.entries())
    expect(await gate.ask(askOf(call, n, { mode: 'async' })), call[0]).toMatchObject({ decision: 'allow' });
});

test('a target is judged by the median of the ratios within rounds', () => {
  const rounds = (...rates) => rates.map((rate) => ({ rate }));
  const outcomes = { gate: rounds(10, 90, 100), opa: rounds(20, 100, 200) };
  const row = { of: 'gate.rate', against: 'opa.rate' };
  expect(summarize({ ...row, atLeast: 0.8 }, outcomes)).toMatchObject({
    ratio: { median: 0.5, min: 0.5, max: 0.9 },
    isMet: false,
  });
  expect(summarize({ ...row, atMost: 0.5 }, outcomes).isMet).toBe(true);
  expect(summarize({ of: 'gate.rate', atMost: 80 }, outcomes).isMet).toBe(false);
});
