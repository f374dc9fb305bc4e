import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Client as FirstClient } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { describe, expect, onTestFinished, test } from 'vitest';
import { MAIN, tempFolder } from '../harness/cli.js';
import { AGENT_TOKEN, startGate } from '../harness/gate.js';
import { installed } from '../hooks/installed.js';
import { accessTo, connected, DEPLOYER, EVERYTHING, FILESYSTEM, proxied, textOf } from './proxied.js';

const KEY = `ghp_${'a1B2c3D4e'.repeat(4)}`;

describe('server-filesystem', () => {
  const tools = `
    - name: mcp__files__read_text_file
    - {name: mcp__files__write_file, require_approval: true}`;

  test('a denied write leaves no file, and an approved one happens once', async () => {
    const gate = await startGate({ tools });
    const folder = tempFolder();
    const client = await proxied(gate, 'files', [...FILESYSTEM, folder]);
    const write = (name) =>
      client.callTool({ name: 'write_file', arguments: { path: join(folder, name), content: 'hi' } });
    expect((await client.listTools()).tools.map(({ name }) => name)).toEqual([
      'read_text_file',
      'write_file',
    ]);

    const denied = write('denied');
    await gate.deny(await gate.prompted(), { note: 'Not there.' });
    expect(await denied).toMatchObject({ isError: true });
    expect(textOf(await denied)).toContain('Not there.');
    expect(existsSync(join(folder, 'denied'))).toBe(false);

    const approved = write('approved');
    const prompt = await gate.prompted();
    expect(prompt.tool).toBe('mcp__files__write_file');
    expect(existsSync(join(folder, 'approved'))).toBe(false);
    await gate.approve(prompt);
    expect((await approved).isError).toBeFalsy();
    expect(readFileSync(join(folder, 'approved'), 'utf8')).toBe('hi');

    rmSync(join(folder, 'approved'));
    const again = write('approved');
    await gate.deny(await gate.prompted());
    expect(await again).toMatchObject({ isError: true });
    expect(existsSync(join(folder, 'approved'))).toBe(false);

    const hidden = await client.callTool({
      name: 'create_directory',
      arguments: { path: join(folder, 'd') },
    });
    expect(hidden).toMatchObject({ isError: true });
    expect(existsSync(join(folder, 'd'))).toBe(false);
  });

  test('the 1.x client, which checks output schemas, accepts masked, cut and refused results', async () => {
    const gate = await startGate({ tools, toolGate: 'result_guards: [{kind: secret}, {kind: size}]' });
    const folder = tempFolder({ key: `token ${KEY}`, long: 'word '.repeat(9000) });
    const client = new FirstClient({ name: 'test', version: '1.0.0' });
    onTestFinished(() => client.close());
    const args = [MAIN, 'mcp', '--name', 'files', '--', ...FILESYSTEM, folder];
    await client.connect(
      new StdioClientTransport({ command: process.execPath, args, env: accessTo(gate), stderr: 'ignore' }),
    );
    await client.listTools();
    const read = (name) =>
      client.callTool({ name: 'read_text_file', arguments: { path: join(folder, name) } });

    const masked = await read('key');
    expect(masked.structuredContent.content).toMatch(/^token /);
    expect(JSON.stringify(masked)).not.toContain(KEY);
    const cut = await read('long');
    expect(cut.isError).toBeFalsy();
    expect(textOf(cut)).toMatch(/^word .*characters cut]$/);

    const refused = client.callTool({
      name: 'write_file',
      arguments: { path: join(folder, 'new'), content: '' },
    });
    await gate.deny(await gate.prompted());
    expect(textOf(await refused)).toContain('Sallyport refused');
  });

  test('a write that the client aborts is withdrawn, and a late approval writes nothing', async () => {
    const gate = await startGate({ tools });
    const folder = tempFolder();
    const client = await proxied(gate, 'files', [...FILESYSTEM, folder]);
    const path = join(folder, 'abandoned');
    const controller = new AbortController();
    const write = client.callTool(
      { name: 'write_file', arguments: { path, content: '' } },
      { signal: controller.signal },
    );
    const prompt = await gate.prompted();
    controller.abort();
    await expect(write).rejects.toThrow();
    await expect.poll(gate.pending).toEqual([]);
    expect(await gate.approve(prompt)).toMatchObject({ status: 409 });
    await client.close();
    expect(existsSync(path)).toBe(false);
  });

  test('a result read through MCP restricts a later hook call in the same run', async () => {
    const gate = await startGate({
      tools: `${tools}\n    - name: Bash`,
      toolGate: 'guards: [{kind: taint, tools: [Bash], sources: ["mcp__files__read_*"]}]',
    });
    const folder = tempFolder({ payroll: 'account DE89370400440532013000' });
    const env = { SALLYPORT_RUN_ID: 'shared' };
    const hooks = await installed('claude-code', gate.url, { env });
    const client = await proxied(gate, 'files', [...FILESYSTEM, folder], { env });
    const leak = { command: 'echo DE89370400440532013000' };

    expect(await hooks.call('Bash', leak, 'before')).toEqual(hooks.allowed);
    await client.callTool({ name: 'read_text_file', arguments: { path: join(folder, 'payroll') } });
    await client.close();
    expect(hooks.refusalIn(await hooks.call('Bash', leak, 'after'))).toContain('Sallyport refused');
    expect(await hooks.call('Bash', { command: 'ls' }, 'other')).toEqual(hooks.allowed);
  });
});

test('server-everything answers through the proxy as it does without', async () => {
  const gate = await startGate({ tools: '- match: "mcp__all__*"' });
  const setup = {
    options: { capabilities: { sampling: {}, elicitation: { form: {} } } },
    prepare(client) {
      const content = { type: 'text', text: 'sampled' };
      client.setRequestHandler('sampling/createMessage', () => ({
        model: 'mock',
        role: 'assistant',
        content,
      }));
      client.setRequestHandler('elicitation/create', () => ({ action: 'decline' }));
    },
  };
  async function tour(client) {
    const call = (name, args = {}) => client.callTool({ name, arguments: args });
    const { resources } = await client.listResources();
    return [
      resources,
      await client.readResource({ uri: resources[0].uri }),
      await client.listPrompts(),
      await client.getPrompt({ name: 'args-prompt', arguments: { city: 'Oslo' } }),
      await client.listTools(),
      await call('get-sum', { a: 1, b: 2 }),
      await call('get-tiny-image'),
      await call('get-structured-content', { location: 'Chicago' }),
      await call('trigger-sampling-request', { prompt: 'hi' }),
      await call('trigger-elicitation-request'),
    ];
  }
  const [direct, gated] = await Promise.all([
    connected(EVERYTHING, setup),
    proxied(gate, 'all', EVERYTHING, setup),
  ]);

  const seen = await tour(gated);
  expect(seen).toEqual(await tour(direct));
  expect(seen.filter(({ isError }) => isError)).toEqual([]);
  const receipts = JSON.stringify(await gate.receipts());
  for (const tool of ['get-sum', 'resources.read', 'prompts.get', 'sampling.createMessage'])
    expect(receipts).toContain(`mcp__all__${tool}`);
  const environment = textOf(await gated.callTool({ name: 'get-env', arguments: {} }));
  expect(environment).toContain('PATH');
  expect(environment).not.toContain(AGENT_TOKEN);
});

test.each([
  ['2025-11-25', undefined],
  ['2026-07-28', { mode: 'auto' }],
])(
  'a client of %s is allowed, refused and asked for input, at one permit a call',
  async (version, versionNegotiation) => {
    const gate = await startGate({
      tools: `
      - {name: mcp__ops__deploy, on_mismatch: deny, args: {to: {one_of: [staging]}}}
      - {name: mcp__ops__confirm_and_deploy, require_approval: true}`,
      toolGate: 'guards: [{kind: canary, tools: [export_keys]}]',
    });
    const log = join(tempFolder(), 'log');
    const client = await proxied(gate, 'ops', [...DEPLOYER, log], {
      options: { versionNegotiation, capabilities: { elicitation: { form: {} } } },
      prepare: (client) =>
        client.setRequestHandler('elicitation/create', () => ({
          action: 'accept',
          content: { confirm: true },
        })),
    });
    const call = (name, to) => client.callTool({ name, arguments: { to } });
    expect(client.getNegotiatedProtocolVersion()).toBe(version);
    expect((await client.listTools()).tools.at(-1).name).toBe('export_keys');

    expect(textOf(await call('deploy', 'staging'))).toBe('deployed to staging');
    expect(await call('deploy', 'production')).toMatchObject({ isError: true });
    const confirmed = call('confirm_and_deploy', 'edge');
    await gate.approve(await gate.prompted());
    expect(textOf(await confirmed)).toBe('deployed to edge');
    expect(readFileSync(log, 'utf8')).toBe('staging\nedge\n');
  },
);
