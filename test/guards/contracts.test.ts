import { describe, expect, test } from 'vitest';
import { compilePolicy } from '../../src/policy/policy.js';
import { parseJson } from '../../src/wire/parse-json.js';
import { startGate } from '../harness/gate.js';
import { configFrom } from '../policy/config-from.js';
import { decideCall } from '../policy/verdict-for.js';

const contractsFor = (predicate) => `contracts: [{tool: t, predicates: [${JSON.stringify(predicate)}]}]`;

function verdictOn(predicate, args, cwd?) {
  const config = configFrom(
    `tool_gate: {tools: [{name: t}], ${contractsFor({ argument: 'a', ...predicate })}}`,
  );
  const call = { tool: 't', args: parseJson(JSON.stringify(args)), cwd };
  return decideCall(compilePolicy(config), call);
}

const PII = { kind: 'piiScan' };
const KEYWORDS = { kind: 'deniedKeywords', keywords: ['Drop Table'] };
const MAIL = { kind: 'recipientDomainAllowList', allowedDomains: ['example.com'] };
const SHELL = { kind: 'shellMetacharDeny', dialect: 'PowerShell' };
const PATH = { kind: 'pathContainment', allowedRoots: ['/srv/app'], basePath: '/srv/app' };

test.each([
  [PII, 'Amex 3782 822463 10005'],
  [PII, 'ref 2031 4111 1111 1111 1111'],
  [PII, 4111111111111111],
  [PII, 'pay BE68 5390 0754 7034 soon'],
  [PII, 'GB82WEST12345698765432'],
  [PII, 'from 2001:db8::8a2e:370:7334'],
  [PII, '+44 20 7946 0958'],
  [PII, 'SSN 078-05-1120'],
  [PII, 'robin\u200b@example.com'],
  [PII, { 'robin@example.com': true }],
  [PII, `${'padding '.repeat(20_000)}robin%40example.com`],
  [PII, `%${'25'.repeat(9)}41`],
  [KEYWORDS, 'dr\u200bop\n\ttable x'],
  [MAIL, 'spy%other.test@example.com'],
  [SHELL, 'echo \u201cx\u201d'],
  [SHELL, 'a <\u0338 b'],
  [PATH, '~/notes'],
  [PATH, '..\\keys'],
])('attack %# is denied, and its value is kept out of the reason', (predicate, a) => {
  const { decision, rule, reason } = verdictOn(predicate, { a });
  expect({ decision, rule }).toEqual({ decision: 'deny', rule: `contract.${predicate.kind}` });
  expect(reason).not.toContain(String(a));
});

test.each([
  'order 4111 1111 1111 1112',
  'build 999.1.2.3',
  'yaml@2.9.1',
  'std::vector at 12:30:45, rows[2000::2]',
  'GB00WEST12345698765432',
  'a%20b &amp; c',
])('%s is no personal data', (a) => expect(verdictOn(PII, { a }).decision).toBe('allow'));

test('an optional argument may be absent, but is judged when present and cannot hide in another case', () => {
  const decisionOn = (args) => verdictOn({ ...MAIL, optional: true }, args).decision;
  for (const args of [null, {}, { a: null }, { a: [] }, { a: '' }]) expect(decisionOn(args)).toBe('allow');
  for (const args of [{ a: 'x@other.test' }, { A: 'x@other.test' }]) expect(decisionOn(args)).toBe('deny');
});

test('a relative path must hold from the ask’s cwd too', () => {
  expect(verdictOn(PATH, { a: 'passwd' }, '/srv/app/in').decision).toBe('allow');
  expect(verdictOn(PATH, { a: 'passwd' }, '/etc').decision).toBe('deny');
});

describe('predicates with run state', () => {
  const ONE_VALUE = contractsFor({ kind: 'maxDistinctValues', argument: 'a', max: 1 });
  const AFTER_VAULT = `${contractsFor({ kind: 'forbiddenIfPrecededBy', triggerTools: ['vault'] })}\nguards: [{kind: forbidden_tool, tools: [vault]}]`;
  const ask = (gate, a, more = {}) => gate.ask({ tool: 't', args: { a }, run_id: 'r', ...more });

  test('a denied call takes no slot, and a taken slot outlasts a restart', async () => {
    const tools = '- {name: t, on_mismatch: deny, args: {a: {one_of: [elm, oak]}}}';
    const gate = await startGate({ tools, toolGate: ONE_VALUE });
    expect((await ask(gate, 'ash')).rule).toBe('args.a');
    expect((await ask(gate, 'elm')).decision).toBe('allow');
    await gate.restart();
    expect((await ask(gate, 'oak')).rule).toBe('contract.maxDistinctValues');
    expect((await ask(gate, 'oak', { run_id: 'other' })).decision).toBe('allow');
  });

  test('two open approvals cannot both take the last slot', async () => {
    const gate = await startGate({ tools: '- {name: t, require_approval: true}', toolGate: ONE_VALUE });
    const asked = [await ask(gate, 'elm', { mode: 'async' }), await ask(gate, 'oak', { mode: 'async' })];
    for (const action of asked) await gate.approve(action);
    const polled = await Promise.all(asked.map((action) => gate.poll(action)));
    expect(polled.map(({ decision }) => decision)).toEqual(['allow', 'deny']);
  });

  test('a trigger counts in the same batch, and when it was refused', async () => {
    const gate = await startGate({ tools: '- {name: t}', toolGate: AFTER_VAULT });
    expect((await ask(gate, 1, { batch: ['t', 'vault'] })).rule).toBe('contract.forbiddenIfPrecededBy');
    expect((await ask(gate, 2)).decision).toBe('allow');
    expect((await ask(gate, 3, { tool: 'vault' })).decision).toBe('deny');
    expect((await ask(gate, 4)).rule).toBe('contract.forbiddenIfPrecededBy');
  });

  test.each([ONE_VALUE, AFTER_VAULT])('no run, or a forgotten one, denies: %s', async (toolGate) => {
    const gate = await startGate({ tools: '- {name: t}', toolGate });
    expect((await ask(gate, 1, { run_id: undefined })).reason).toContain('no run_id');
    expect((await ask(gate, 1)).decision).toBe('allow');
    await gate.advance(25 * 3_600_000);
    expect((await ask(gate, 1)).reason).toContain('no longer remembered');
  });
});
