import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test, vi } from 'vitest';
import { commands as setupCommands } from '../../src/cli/commands/setup.js';
import { commands as testingCommands } from '../../src/cli/commands/testing.js';
import { sha256 } from '../../src/wire/hash.js';

const folder = mkdtempSync(join(tmpdir(), 'sallyport-'));
afterAll(() => rmSync(folder, { recursive: true }));

function file(name, text) {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

const commandNamed = (name) =>
  [...testingCommands(), ...setupCommands()].find((each) => each.name() === name);

async function run(command, ...words) {
  const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  try {
    await command
      .exitOverride()
      .configureOutput({ writeErr() {} })
      .parseAsync(words, { from: 'user' });
    return { output: write.mock.calls.map(([text]) => text).join(''), status: process.exitCode ?? 0 };
  } finally {
    write.mockRestore();
    process.exitCode = undefined;
  }
}

const config = file(
  'gate.yaml',
  `tool_gate:
  tools:
    - name: create_invoice
      on_mismatch: deny
      args:
        amount: {min: 0, review_above: 500, max: 5000, max_per_day: 10000}
    - name: send_email
      on_mismatch: deny
      max_calls_per_day: 200
      definition_sha256: ${sha256('{"a":1,"b":2}')}
`,
);
const check = (...words) => run(commandNamed('check'), '--config', config, ...words);
const validate = (text, ...words) =>
  run(commandNamed('validate'), '--config', file('other.yaml', text), ...words);

test('gate check says why a human would be asked', async () => {
  expect(await check('create_invoice', '--args', '{"customer": "acme", "amount": 800}')).toEqual({
    status: 0,
    output: `ASK  create_invoice
  reason: a human decides
  why:    above the review threshold — amount: 800 is above review_above 500
  today:  amount: 0 allowed today, max_per_day 10000
`,
  });
});

test('gate check counts what was spent today', async () => {
  const { output } = await check(
    'create_invoice',
    '--args',
    '{"amount": 300}',
    '--spent',
    'amount=9800',
    '--json',
  );
  expect(JSON.parse(output)).toMatchObject({
    decision: 'deny',
    rule: 'max_per_day.amount',
    totals: ['amount: 9800 allowed today, max_per_day 10000'],
  });
});

test('gate check takes a definition and a count of calls', async () => {
  const definition = ['--definition', file('tool.json', '\uFEFF{"b": 2,\r\n"a": 1}')];
  expect((await check('send_email')).output).toContain('rule:   definition');
  expect((await check('send_email', ...definition, '--calls', '199')).output).toMatch(/^ALLOW/);
  expect((await check('send_email', ...definition, '--calls', '200')).output).toContain(
    'rule:   max_calls_per_day',
  );
});

test.each([
  ['--args', '[1]', 'must be a JSON object'],
  ['--args', '{amount: 1}', '--args: invalid JSON at position 1'],
  ['--spent', 'amount', 'Write it as amount=9800'],
  ['--spent', 'amount=-1', 'total of 0 or more'],
  ['--calls', '1.5', 'whole number'],
  ['--definition', join(folder, 'absent.json'), 'cannot read'],
])('gate check refuses a bad %s', async (flag, value, cause) => {
  await expect(check('create_invoice', flag, value)).rejects.toThrow(cause);
});

test('validate passes a warning unless it is strict', async () => {
  expect(await validate('tool_gate: {}')).toEqual({ status: 0, output: 'OK\n' });
  expect(await validate('pipelines: []')).toEqual({
    status: 0,
    output: expect.stringMatching(/^WARN .*\nOK\n$/),
  });
  expect((await validate('pipelines: []', '--strict')).status).toBe(1);
});

test('validate fails on an error, and gives its place as JSON', async () => {
  const { status, output } = await validate('state:\n  pth: x', '--json');
  expect(status).toBe(1);
  expect(JSON.parse(output)).toMatchObject({
    errors: 1,
    warnings: 0,
    findings: [{ level: 'error', path: 'state.pth', line: 2, column: 3, help: 'did you mean `path`?' }],
  });
});

test('validate prints the schema without reading a config', async () => {
  expect(JSON.parse((await validate('[', '--schema')).output).properties).toHaveProperty('tool_gate');
});

test('gate check resolves paths against --cwd, and asks as --caller', async () => {
  const config = file(
    'callers.yaml',
    `tool_gate:
      callers: [{name: reader, token_env: READER_TOKEN, tools: [read]}]
      tools: [{name: read}, {name: write, args: {file: {path: {under: [/srv]}}}}]`,
  );
  const check = (...words) =>
    run(commandNamed('check'), 'write', '--config', config, '--args', '{"file": "a"}', ...words).then(
      ({ output }) => output,
    );
  expect(await check()).toMatch(/^ASK/);
  expect(await check('--cwd', '/srv')).toMatch(/^ALLOW/);
  expect(await check('--cwd', '/srv', '--caller', 'reader')).toContain('caller.tools');
  await expect(check('--caller', 'nobody')).rejects.toThrow('not in tool_gate.callers');
});
