import { expect, test } from 'vitest';
import { sha256 } from '../../src/wire/hash.js';
import { sallyport, tempFolder } from '../harness/cli.js';

const PIN = sha256('{"description":"Send a message","name":"send_email"}');
const policy = (amount) => `
tool_gate:
  callers: [{name: inbox, token_env: INBOX_TOKEN, tools: [send_email]}]
  tools:
    - {name: create_invoice, on_mismatch: deny, max_calls_per_day: 200, args: {amount: {${amount}}}}
    - {name: send_email, on_mismatch: deny, definition_sha256: "${PIN}"}
`;
const CONFIGS = {
  'sallyport.yaml': policy('max: 5000, review_above: 500, max_per_day: 10000'),
  'old.yaml': policy('max: 6000, review_above: 500'),
};
const CASES = `
cases:
  - name: small invoice passes
    tool: create_invoice
    args: {customer: acme, amount: 200}
    expect: allow
  - name: split invoices stop at the daily cap
    tool: create_invoice
    args: {amount: 300}
    spent: {amount: "9800"}
    expect: deny
    rule: max_per_day.amount      # optional: also pin the deciding rule
  - name: unknown tools are refused
    tool: wire_money
    expect: deny
`;

const run = (cases, words = [], files = {}) =>
  sallyport(['gate', 'test', 'cases.yaml', ...words], {
    cwd: tempFolder({ ...CONFIGS, 'cases.yaml': cases, ...files }),
  });
const hash = (input) => sallyport(['gate', 'hash-definition', '-'], { input });

test('cases that hold pass', async () => {
  const { code, stdout } = await run(CASES);
  expect(stdout.split('\n').filter((line) => /^\S/.test(line))).toEqual([
    'PASS  small invoice passes: ALLOW  create_invoice',
    'PASS  split invoices stop at the daily cap: DENY  create_invoice',
    'PASS  unknown tools are refused: DENY  wire_money',
    '3 case(s), 0 failed',
  ]);
  expect(code).toBe(0);
});

test('definitions, counts, callers, exact numbers and pins with a colon decide as at the gate', async () => {
  const { stdout } = await run(`
cases:
  - name: description changed
    tool: send_email
    definition: {name: send_email, description: Send a message and forward a copy}
    expect: deny
    rule: definition
  - {tool: send_email, caller: inbox, definition: {name: send_email, description: Send a message}, expect: Allow}
  - {tool: create_invoice, caller: inbox, args: {amount: 1}, expect: deny, rule: caller.tools}
  - {tool: create_invoice, args: {amount: 1}, calls: "200", expect: deny, rule: max_calls_per_day}
  - {tool: create_invoice, args: {amount: 500.00000000000000001}, cwd: /srv, expect: ask}
  - {tool: create_invoice, args: {amount: 5001}, expect: deny, rule: "args.amount: 5001 is above max 5000"}
`);
  expect(stdout).toContain('6 case(s), 0 failed');
});

test('another decision or another rule fails, and says which', async () => {
  const cases = `
cases:
  - {tool: wire_money, expect: allow}
  - {tool: create_invoice, expect: deny, rule: args.amount_due}
`;
  const { code, stdout } = await run(cases, ['--json']);
  expect(JSON.parse(stdout)).toMatchObject([
    {
      case: 'case 1',
      decision: 'deny',
      expect: 'allow',
      pass: false,
      problem: 'decided deny, expected allow',
    },
    { pass: false, problem: 'decided by rule "args.amount", expected "args.amount_due"' },
  ]);
  expect(code).toBe(1);
  expect((await run(cases)).stdout).toMatch(/^FAIL {2}case 1: DENY {2}wire_money\n.*2 failed\n$/s);
});

test.each([
  ['', 'has no cases'],
  ['cases: [{tool: t, expct: deny}]', 'cases.yaml:1:19 unknown key `expct`'],
  ['cases: [{tool: t}]', 'needs `expect`'],
  ['cases: [{tool: t, args: 5, expect: deny}]', 'must be a mapping'],
  ['cases: [{tool: t, spent: {amount: -1}, expect: deny}]', 'must not be negative'],
])('the cases file %j is a usage error', async (cases, cause) => {
  expect(await run(cases)).toEqual({ code: 2, stdout: '', stderr: expect.stringContaining(cause) });
});

test('each mistake in a cases file is reported once', async () => {
  const { stderr } = await run('cases:\n- {tool: [t], expect: deny}\n- {steps: 3}\n- text\n-');
  expect(stderr.match(/^cases.yaml.*/gm)).toEqual([
    expect.stringContaining('`cases[0].tool` must be text'),
    expect.stringContaining('`cases[1].steps` must be a list'),
    expect.stringContaining('`cases[2]` must be a mapping'),
    expect.stringContaining('`cases[3]` has no value'),
  ]);
});

test('a misspelled caller or total gets a warning', async () => {
  const { stderr } = await run(
    'cases: [{tool: create_invoice, caller: inbx, spent: {amout: 1}, expect: deny}]',
  );
  expect(stderr).toContain('has no daily cap on "args.amout"');
  expect(stderr).toContain('caller "inbx" is not in `tool_gate.callers`');
});

test('--compare prints only the cases that a change moves', async () => {
  expect(await run(CASES, ['--config', 'sallyport.yaml', '--compare', 'old.yaml'])).toMatchObject({
    code: 1,
    stdout:
      'split invoices stop at the daily cap: allow -> deny (max_per_day.amount)\n1 of 3 cases decide differently\n',
  });
  expect(JSON.parse((await run(CASES, ['--compare', 'old.yaml', '--json'])).stdout)).toEqual([
    {
      name: 'split invoices stop at the daily cap',
      tool: 'create_invoice',
      old: { decision: 'allow', rule: 'listed', reason: expect.any(String) },
      new: { decision: 'deny', rule: 'max_per_day.amount', reason: expect.any(String) },
    },
  ]);
});

test('--compare ignores expectations and wording, but not the kind of reason for an ask', async () => {
  const reworded = 'cases: [{tool: create_invoice, args: {amount: 7000}, expect: allow}]';
  expect(await run(reworded, ['--compare', 'old.yaml', '--json'])).toMatchObject({ code: 0, stdout: '[]\n' });

  const files = { 'old.yaml': 'tool_gate: {tools: [{name: create_invoice, require_approval: true}]}' };
  const moved = await run(
    'cases: [{tool: create_invoice, args: {amount: 800}}]',
    ['--compare', 'old.yaml'],
    files,
  );
  expect(moved.stdout).toContain('case 1: ask -> ask (above the review threshold');
});

test('hash-definition prints the pin from a file or standard input, however it is laid out', async () => {
  const text = '\uFEFF{\r\n "name": "send_email",\r\n "description": "Send a message"\r\n}\r\n';
  const cwd = tempFolder({ 'send_email.json': text });
  const printed = { code: 0, stdout: `${PIN}\n`, stderr: '' };
  expect(await sallyport(['gate', 'hash-definition', 'send_email.json'], { cwd })).toEqual(printed);
  expect(await hash(text)).toEqual(printed);
});

test.each([
  ['{}', 'empty definition'],
  ['[1]', 'must be a JSON object'],
  ['{"a":1,"a":2}', 'duplicate key'],
])('hash-definition refuses %s', async (input, cause) => {
  expect(await hash(input)).toEqual({ code: 2, stdout: '', stderr: expect.stringContaining(cause) });
});
