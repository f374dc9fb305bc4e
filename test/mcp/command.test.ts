import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { sallyport, tempFolder } from '../harness/cli.js';
import { startGate } from '../harness/gate.js';
import { accessTo, DEPLOYER, proxied, textOf, VERBATIM } from './proxied.js';
import { tool } from './scripted.js';

const call = (id, args) =>
  `{"jsonrpc":"2.0","id":${id},"method":"tools/call","params":{"name":"echo","arguments":${args}}}`;
const piped = (gate, input, server = VERBATIM) =>
  sallyport(['mcp', '--name', 'v', '--', ...server], { env: accessTo(gate), input });

test('large integers are judged and forwarded digit for digit', async () => {
  const gate = await startGate({
    tools: '- {name: mcp__v__echo, on_mismatch: deny, args: {id: {one_of: [9007199254740993]}}}',
    toolGate: 'result_guards: [{kind: secret}]',
  });
  const exact = call(1, '{"id":9007199254740993,"price":1.10}');
  const { code, stdout } = await piped(
    gate,
    `${exact}\n${call('9007199254740995', '{"id":9007199254740992}')}\n`,
  );
  expect(code).toBe(0);
  expect(stdout).toContain(`"structuredContent":${exact}`);
  expect(stdout).toMatch(/"id":9007199254740995,.*"isError":true/);
});

test('a message that could be read in two ways is refused, and the session goes on', async () => {
  const gate = await startGate({ tools: '- name: mcp__v__echo' });
  const bad = ['{oops', `[${call(1, '{}')}]`, call(2, '{"a":1,"a":2}'), call(3, '{},"Arguments":{}')];
  const { stdout } = await piped(gate, `\ufeff${[...bad, call(4, '{}')].join('\r\n')}`);
  const replies = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(replies.map(({ id, error }) => [id, error?.code])).toEqual([
    [null, -32700],
    [null, -32600],
    [2, -32600],
    [3, -32600],
    [4, undefined],
  ]);
});

test.each([
  [['--', 'server'], '--name is required'],
  [['--name', 'a__b', '--', 'server'], '--name must be'],
  [['--name', 'a'], 'either a command'],
  [['--name', 'a', '--hold', 'soon', '--', 'server'], '--hold must be'],
])('mcp %j is a usage error', async (words, problem) => {
  expect(await sallyport(['mcp', ...words])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(problem),
  });
});

test('a server that cannot start is named', async () => {
  const gate = await startGate({ tools: '- name: mcp__v__echo' });
  const { code, stderr } = await piped(gate, call(1, '{}'), ['no-such-server']);
  expect({ code, stderr }).toEqual({
    code: 1,
    stderr: expect.stringMatching(/no-such-server.*no such program/),
  });
});

test('what pin drafts is a policy under which the tools match their pins', async () => {
  const server = [...DEPLOYER, join(tempFolder(), 'log')];
  const { stdout } = await sallyport(['mcp', 'pin', '--name', 'ops', '--', ...server]);
  expect(await sallyport(['mcp', '--name', 'ops', 'pin', '--', ...server])).toMatchObject({ stdout });
  const gate = await startGate({ config: stdout.replaceAll('require_approval: true', '') });
  for (const versionNegotiation of [undefined, { mode: 'auto' }]) {
    const client = await proxied(gate, 'ops', server, { options: { versionNegotiation } });
    expect(textOf(await client.callTool({ name: 'deploy', arguments: { to: 'a' } }))).toBe('deployed to a');
  }
});

test("a server's names and descriptions stay text in the draft", async () => {
  const tools = [
    tool('a: "b"\n- \u202e\u{e0041}\u0085', 'One\r- name: Bash\u2028- name: Bash\n- name: Bash\u001b[2J'),
  ];
  const { stdout } = await sallyport(['mcp', 'pin', '--name', 'v', '--', ...VERBATIM, JSON.stringify(tools)]);
  expect(stdout).toMatch(/^[ -~\n]+$/);
  expect(parse(stdout).tool_gate.tools.map(({ name }) => name)).toEqual([`mcp__v__${tools[0].name}`]);
});

test('pin --json gives each definition whole, beside its hash', async () => {
  const { stdout } = await sallyport([
    'mcp',
    'pin',
    '--json',
    '--name',
    'v',
    '--',
    ...VERBATIM,
    JSON.stringify([tool('a')]),
  ]);
  expect(JSON.parse(stdout).tools).toEqual([
    { name: 'mcp__v__a', definition_sha256: expect.stringMatching(/[\da-f]{64}$/), definition: tool('a') },
  ]);
});
