/** What the built proxy makes of a masked result must be acceptable to the official clients. */
import { join } from 'node:path';
import { Client as FirstClient } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import {
  CallToolRequestSchema,
  ListToolsRequestSchema,
  ReadResourceRequestSchema,
} from '@modelcontextprotocol/sdk/types.js';
import { expect, onTestFinished, test } from 'vitest';
import { tempFolder } from '../harness/cli.js';
import { startGate } from '../harness/gate.js';
import { hosted, listening, sessionful } from './http-servers.js';
import { FILESYSTEM, proxied, textOf } from './proxied.js';
import { said, tool } from './scripted.js';

const INFO = { name: 'test', version: '1.0.0' };
const KEY = `ghp_${'a1B2c3D4e'.repeat(4)}`;
/** Bytes that are no text, and whose base64 holds what looks like an AWS key id. */
const BINARY = `////${['AKIA', 'Q3EGRT5YH7JK2LMN'].join('')}////`;
const base64 = (text) => Buffer.from(text).toString('base64');
const guarded = () =>
  startGate({ tools: '- match: "mcp__ops__*"', toolGate: 'result_guards: [{kind: secret}]' });

/** The 1.x client, which checks the most, before a server that has a tool for each `[result, outputSchema]`. */
async function clientFor(tools, contents = []) {
  function create() {
    const server = new Server(INFO, { capabilities: { tools: {}, resources: {} } });
    server.setRequestHandler(ListToolsRequestSchema, () => ({
      tools: Object.entries(tools).map(([name, [, outputSchema]]) => ({ ...tool(name), outputSchema })),
    }));
    server.setRequestHandler(CallToolRequestSchema, ({ params }) => tools[params.name][0]);
    server.setRequestHandler(ReadResourceRequestSchema, () => ({ contents }));
    return server;
  }
  const proxy = await listening(await guarded(), ['--url', (await hosted(sessionful(create))).url]);
  const client = new FirstClient(INFO);
  onTestFinished(() => client.close());
  await client.connect(new StreamableHTTPClientTransport(new URL(proxy.url)));
  await client.listTools();
  return client;
}

test('a mask that breaks the output schema leaves a result that says that the call ran', async () => {
  const returning = (value, rules, more = {}) => [
    { ...said('ok'), structuredContent: { value, id: 'order-7' }, ...more },
    { type: 'object', properties: { value: { type: 'string', ...rules } } },
  ];
  const broken = {
    pattern: returning(KEY, { pattern: '^ghp_\\w+$' }),
    length: returning(KEY, { minLength: KEY.length }),
    choice: returning(KEY, { enum: [KEY] }),
    format: returning(`https://files.example/${KEY}`, { format: 'uri' }),
  };
  const failed = returning(KEY, { pattern: '^ghp_\\w+$' }, { isError: true });
  const client = await clientFor({ ...broken, failed, fits: returning(KEY, { minLength: 1 }) });

  for (const name of [...Object.keys(broken), 'failed']) {
    const result = await client.callTool({ name });
    expect(result, name).toEqual({ content: expect.anything(), isError: true });
    expect(textOf(result)).toMatch(name === 'failed' ? /^ok\n\{.*order-7/ : /^ok\nThe call ran.*\n.*order-7/);
    expect(textOf(result)).not.toContain(KEY);
  }
  expect(await client.callTool({ name: 'fits' })).toEqual({
    ...said('ok'),
    structuredContent: { value: expect.not.stringContaining(KEY), id: 'order-7' },
  });
});

test('images, audio and blobs keep their base64, beside a secret that is masked', async () => {
  const blobs = [
    { uri: 'a:zip', mimeType: 'application/zip', blob: BINARY },
    { uri: 'a:plain', blob: base64('\ufeffplain text, with no secret in it') },
  ];
  const media = [
    { type: 'image', mimeType: 'image/png', data: BINARY },
    { type: 'image', mimeType: 'application/octet-stream', data: `AAAA\r\n${BINARY}` },
    { type: 'audio', mimeType: 'audio/wav', data: BINARY },
    ...blobs.map((resource) => ({ type: 'resource', resource })),
  ];
  const client = await clientFor({ act: [{ content: [...said(`${KEY} ${BINARY}`).content, ...media] }] }, [
    ...blobs,
    { uri: 'a:env', blob: base64(`PORT=80\nGITHUB=${KEY}\n`) },
  ]);
  const [{ text }, ...rest] = (await client.callTool({ name: 'act' })).content;
  expect(text).not.toMatch(/ghp_|AKIA/);
  expect(rest).toEqual(media);

  const { contents } = await client.readResource({ uri: 'a:all' });
  expect(contents.slice(0, 2)).toEqual(blobs);
  const file = Buffer.from(contents[2].blob, 'base64').toString();
  expect(file).toMatch(/^PORT=80\nGITHUB=/);
  expect(file).not.toContain(KEY);
});

test("an image from the filesystem server is unchanged in the result's structured copy too", async () => {
  const folder = tempFolder({ 'a.png': Buffer.from(BINARY, 'base64') });
  const client = await proxied(await guarded(), 'ops', [...FILESYSTEM, folder]);
  const content = [{ type: 'image', mimeType: 'image/png', data: BINARY }];
  expect(
    await client.callTool({ name: 'read_media_file', arguments: { path: join(folder, 'a.png') } }),
  ).toEqual({
    content,
    structuredContent: { content },
  });
});
