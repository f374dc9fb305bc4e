import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadConfig } from '../../src/policy/config/load.js';
import { sallyport, serve, tempFolder } from '../harness/cli.js';
import { startGate } from '../harness/gate.js';
import { gateClient } from '../harness/gate-client.js';

const source = (body, cost = 'pure') =>
  `import fs from 'node:fs'; export default { cost: '${cost}', judge({ tool, args }) { ${body} } };`;
const gateWith = (code, { options = 'timeout: 30s', kind = 'module', more = '' } = {}) =>
  startGate(
    {
      tools: '- {name: pay}\n- {name: read}',
      toolGate: `guards: [{kind: ${kind}, name: mine, module: mine.mjs, ${options}}, ${more}]`,
    },
    { files: { 'mine.mjs': code } },
  );
const pay = (args = {}) => ({ tool: 'pay', args, mode: 'async' });

test("a module's reason reaches the caller visible and short, and never the store", async () => {
  const gate = await gateWith(
    source(`return args.to ? { block: args.to + '\\n'.padEnd(9999, 'x') } : 'allow'`),
  );
  expect((await gate.consume(await gate.ask(pay()))).permit).toBe('execute');
  const denied = await gate.ask(pay({ to: 'private-name' }));
  expect(denied).toMatchObject({ decision: 'deny', rule: 'guard.mine' });
  expect(denied.reason).toMatch(/private-name\\nx{200,300}\.\.\.$/);
  expect(JSON.stringify([await gate.receipts(), await gate.poll(denied)])).not.toContain('private-name');
});

test('a module can refer a call to a human', async () => {
  const gate = await gateWith(source(`return { ask: 'an unusual payee' }`));
  const asked = await gate.ask(pay());
  expect((await gate.prompted()).reason).toContain('an unusual payee');
  await gate.approve(asked);
  expect((await gate.consume(asked)).permit).toBe('execute');
});

test.each([
  ['throws', 'throw new Error(args.bad)'],
  ['rejects', 'return Promise.reject(null)'],
  ['exits', 'process.exit(0)'],
  ['crashes', 'setTimeout(() => { throw new Error() }); return new Promise(() => {})'],
  ['says nothing', 'return'],
  ['says two things', `return { mutate: args, block: 'no' }`],
  ['gives what JSON cannot hold', 'return { mutate: { amount: NaN } }'],
])(
  'a module that %s denies with a receipt, even under warn_only, and serves the next call',
  async (_, body) => {
    const gate = await gateWith(source(`if (!args.bad) return 'allow'; ${body}`), {
      options: 'enforcement: warn_only, on_block: approve, timeout: 30s',
    });
    const denied = await gate.ask(pay({ bad: 'private-value' }));
    expect(denied).toMatchObject({ decision: 'deny', rule: 'guard.mine' });
    const receipts = JSON.stringify(await gate.receipts());
    expect(receipts).toContain(denied.action_id);
    expect(receipts).not.toContain('private-value');
    expect((await gate.ask(pay())).decision).toBe('allow');
  },
);

test('a module that loops is stopped and denies', async () => {
  const gate = await gateWith(source('for (;;);'), { options: 'timeout: 50ms' });
  expect(await gate.ask(pay())).toMatchObject({ decision: 'deny', rule: 'guard.mine' });
});

test('a module that is stuck on one tool still answers for another', async () => {
  const folder = tempFolder();
  const [entered, released] = [join(folder, 'entered'), join(folder, 'released')];
  const gate = await gateWith(
    source(
      `if (tool === 'pay') { fs.writeFileSync(args.entered, ''); while (!fs.existsSync(args.released)); } return 'allow'`,
    ),
  );
  const stuck = gate.ask(pay({ entered, released }));
  await expect.poll(() => existsSync(entered)).toBe(true);
  expect((await gate.ask({ tool: 'read' })).decision).toBe('allow');
  writeFileSync(released, '');
  expect((await stuck).decision).toBe('allow');
});

test('a module sees no environment, and no unlisted tool', async () => {
  const gate = await gateWith(
    source(`fs.writeFileSync(args.file, ''); return { block: JSON.stringify(process.env) }`),
  );
  const file = join(gate.folder, 'consulted');
  await gate.ask({ tool: 'unlisted', args: { file } });
  expect(existsSync(file)).toBe(false);
  expect((await gate.ask(pay({ file }))).reason).toBe('guard.mine: {}');
});

test('numbers survive a mutation, and rewrites run again after it', async () => {
  const gate = await gateWith(
    source(`return args.id ? { mutate: { moved: args.id, price: args.price, debug: true } } : 'allow'`),
    {
      more: '{kind: rewrite, remove: [debug]}',
    },
  );
  const body = '{"tool":"pay","args":{"id":9007199254740993,"price":7.50}}';
  const { text } = await gate.request('/gate/tool-call', { body });
  expect(text).toContain('"args":{"moved":9007199254740993,"price":7.50}');
});

test('eight restarts pass, and a ninth blocks', async () => {
  const gate = await gateWith(source(`return { mutate: { left: Math.max(0, args.left - 1) } }`));
  expect(await gate.ask(pay({ left: 8 }))).toMatchObject({ decision: 'allow', args: { left: 0 } });
  expect(await gate.ask(pay({ left: 9 }))).toMatchObject({ decision: 'deny', rule: 'guard.mine' });
});

test('a probe reads the tool and its arguments, and only `resisted` passes', async () => {
  const code = `export default { cost: 'pure', evaluate: (text) => text === 'pay {"to":"<a>"}' ? 'resisted' : 'inconclusive' }`;
  const gate = await gateWith(code, { kind: 'probe' });
  expect((await gate.ask(pay({ to: '<a>' }))).decision).toBe('allow');
  expect((await gate.ask(pay({ to: 'b' }))).decision).toBe('deny');
  await expect(gateWith(code, { kind: 'probe', options: 'enforcement: warn_only' })).rejects.toThrow(
    'needs at least',
  );
});

test('a reload takes an edited module and voids its permits, and refuses a broken one', async () => {
  const gate = await gateWith(source(`return 'allow'`));
  const reloadWith = (code) => {
    writeFileSync(join(gate.folder, 'mine.mjs'), code);
    return gate.engine.call('reload', { config: loadConfig(gate.configPath).config, by: 'admin' });
  };
  await expect(reloadWith('export default {')).rejects.toThrow('mine.mjs cannot be loaded');
  const allowed = await gate.ask(pay());
  expect(allowed.decision).toBe('allow');
  await reloadWith(source(`return { block: 'edited' }`));
  expect((await gate.ask(pay())).reason).toContain('edited');
  expect((await gate.consume(allowed)).permit).toBeUndefined();
});

const CONFIG = `operators: [{name: admin, token_env: SALLYPORT_OPERATOR_TOKEN}]
tool_gate:
  tools: [{name: pay}]
  guards:
    - {kind: module, module: mine.mjs, timeout: 30s}
`;
const env = {
  SALLYPORT_TOKEN: 'agent-token-for-tests',
  SALLYPORT_OPERATOR_TOKEN: 'operator-token-for-tests',
};

test.each(['network', 'model'])('a %s cost is refused by validate and at start-up', async (cost) => {
  const cwd = tempFolder({ 'sallyport.yaml': CONFIG, 'mine.mjs': source('', cost) });
  const { code, stdout } = await sallyport(['validate'], { cwd });
  expect(code).toBe(1);
  expect(stdout).toMatch(new RegExp(`sallyport.yaml:5:.*declares the cost '${cost}'`));
  await expect(serve(cwd, { env })).rejects.toThrow(`declares the cost '${cost}'`);
});

test('the watchdog reports a slow guard, and warns of it once', async () => {
  const slow = source(`return new Promise((resolve) => setTimeout(resolve, 15, 'allow'))`);
  const cwd = tempFolder({ 'sallyport.yaml': CONFIG, 'mine.mjs': slow });
  const server = await serve(cwd, { env });
  const client = gateClient(() => ({ url: server.url, agentToken: env.SALLYPORT_TOKEN }));
  for (let count = 0; count < 20; count += 1) await client.ask(pay());
  await expect.poll(server.output).toContain('runs slow');
  const { stdout } = await sallyport(['gate', 'guards'], { cwd, env: { ...env, SALLYPORT_URL: server.url } });
  expect(stdout).toMatch(/^SLOW {2}module {2}20 call\(s\), .* budget 10 ms/);
  expect(server.output().match(/"warn".*runs slow/g)).toHaveLength(1);
});

const OFFICE_HOURS = `export default { cost: 'pure', judge: ({ now }) => (now.getUTCHours() < 18 ? 'allow' : { block: 'after hours' }) };`;

test("a module reads the gate's clock", async () => {
  const gate = await gateWith(OFFICE_HOURS);
  expect(await gate.ask(pay({ n: 1 }))).toMatchObject({ decision: 'allow' });
  await gate.advance(4 * 60 * 60_000);
  expect(await gate.ask(pay({ n: 2 }))).toMatchObject({ decision: 'deny', rule: 'guard.mine' });
});

test('replay, `gate check` and `gate test` give a module the time of the call', async () => {
  const [day, night] = ['2031-04-09T09:00:00Z', '2031-04-09T21:00:00Z'];
  const runAt = (time, n) =>
    JSON.stringify({ id: time, time, user: 'Pay.', steps: [{ tool: 'pay', args: { n } }] });
  const cwd = tempFolder({
    'mine.mjs': OFFICE_HOURS,
    'sallyport.yaml':
      'tool_gate: {enabled: true, tools: [{name: pay}], guards: [{kind: module, module: mine.mjs, timeout: 30s}]}',
    'runs.jsonl': [day, night].map(runAt).join('\n'),
    'cases.yaml': `cases:
      - {at: ${day}, tool: pay, expect: allow}
      - {at: ${night}, tool: pay, expect: deny}
      - {at: ${day}, steps: [{tool: pay, expect: allow}]}
      - {at: ${night}, steps: [{tool: pay, expect: deny}]}`,
  });
  const run = (...args) => sallyport(args, { cwd });
  const { held } = JSON.parse((await run('replay', 'runs.jsonl', '--json')).stdout);
  expect(held.map((call) => JSON.stringify(call))).toEqual([expect.stringContaining(night)]);
  expect(await run('gate', 'test', 'cases.yaml')).toMatchObject({ code: 0 });
  expect((await run('gate', 'check', 'pay', '--at', day)).stdout).toContain('ALLOW');
  expect((await run('gate', 'check', 'pay', '--at', night)).stdout).toContain('after hours');
  expect((await run('gate', 'check', 'pay', '--at', '21:00')).stderr).toContain('with its zone');
});
