import { readdirSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { sallyport, tempFolder } from '../harness/cli.js';

const EXAMPLE = fileURLToPath(new URL('../../examples/own-guard', import.meta.url));
const policy = (guards) => `
tool_gate:
  tools: [{name: read}, {name: send}, {name: pay, require_approval: true}]
  guards: [${guards}]
`;
const run = (cases, guards, words = []) =>
  sallyport(['gate', 'test', 'cases.yaml', ...words], {
    cwd: tempFolder({
      'sallyport.yaml': policy(guards),
      'old.yaml': policy(''),
      'cases.yaml': `cases: [${cases}]`,
    }),
  });
const SEQUENCE = '{kind: sequence, tools: [send], after: [read]}';

test('the example passes, shows what its module rewrote, and leaves no store behind', async () => {
  const scratch = tempFolder();
  const { code, stdout } = await sallyport(['gate', 'test', 'cases.yaml'], {
    cwd: EXAMPLE,
    env: { TMPDIR: scratch },
  });
  expect(stdout).toContain('args:   {"amount":19.90,"currency":"EUR","paid":50}');
  expect(stdout).toContain('3 case(s), 0 failed');
  expect([code, readdirSync(scratch)]).toEqual([0, []]);
});

test('gate check consults a module', async () => {
  const { stdout } = await sallyport(['gate', 'check', 'refund', '--json'], { cwd: EXAMPLE });
  expect(JSON.parse(stdout)).toMatchObject({
    decision: 'deny',
    findings: [{ guard: 'refunds', verdict: 'block' }],
  });
});

test('every case starts a fresh run, and a step that is denied unexpectedly fails its case', async () => {
  const cases = '{steps: [{tool: read}, {tool: send}]}, {steps: [{tool: send}]}, {tool: send, expect: allow}';
  const { code, stdout } = await run(cases, SEQUENCE, ['--json']);
  expect(code).toBe(1);
  expect(JSON.parse(stdout)).toMatchObject([
    { pass: false, steps: [{ executed: true }, { step: 2, problem: 'decided deny, expected allow' }] },
    { pass: true },
    { pass: true },
  ]);
});

test('only what a human approves is charged to a budget', async () => {
  const steps = `{tool: pay, args: {n: 1}, human: deny}, {tool: pay, args: {n: 2}, human: approve},
    {tool: pay, args: {n: 3}, expect: deny, rule: guard.run_budget}`;
  const { code, stdout } = await run(`{steps: [${steps}]}`, '{kind: run_budget, max_calls: 1}', ['--json']);
  expect(JSON.parse(stdout)[0].steps.map(({ executed }) => executed)).toEqual([false, true, false]);
  expect(code).toBe(0);
});

test('steps that share a turn are one batch', async () => {
  const cases = '{steps: [{tool: send, turn: 1, expect: deny}, {tool: read, turn: 1}, {tool: send}]}';
  expect((await run(cases, '{kind: same_batch, tools: [send], with: [read]}')).code).toBe(0);
});

test('--compare names the first step that moved', async () => {
  const { stdout } = await run('{steps: [{input: hello}, {tool: read}, {tool: send}]}', SEQUENCE, [
    '--compare',
    'old.yaml',
  ]);
  expect(stdout).toContain('case 1, step 3: allow -> deny (guard.sequence)');
});

test.each([
  ['{tool: read, expct: deny}', 'did you mean `expect`'],
  ['{tool: read, expect_result: block}', 'needs a `result`'],
  ['{input: hello}', 'at least one call'],
])('the step %s is a usage error', async (step, message) => {
  const { code, stderr } = await run(`{steps: [${step}]}`, '');
  expect(stderr).toContain(message);
  expect(code).toBe(2);
});

test("a step's result meets the result guards", async () => {
  const cwd = tempFolder({
    'sallyport.yaml': `${policy('')}  result_guards: [{kind: injection, markers: [open sesame]}]`,
    'cases.yaml': `cases: [{steps: [{tool: read, result: {page: open sesame}, expect_result: allow}]}]`,
  });
  const { code, stdout } = await sallyport(['gate', 'test', 'cases.yaml'], { cwd });
  expect(stdout).toContain("the result's verdict is block, expected allow");
  expect(code).toBe(1);
});
