import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { parseEnv } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { MAIN, sallyport, serve, tempFolder } from '../harness/cli.js';
import { startGate } from '../harness/gate.js';
import { snippetsOf } from '../harness/snippets.js';
import { shell } from '../hooks/installed.js';
import { accessTo, connected, EVERYTHING, FILESYSTEM, proxied, textOf } from './proxied.js';

const [init, settings, rules, pin, remote, listen, ...untested] = snippetsOf('docs/mcp.md').map(
  ({ code }) => code,
);

/** A workspace in place of the page's, and a PATH on which `npx` starts the server that is installed here. */
function reader(files = {}) {
  const workspace = tempFolder(files);
  const PATH = tempFolder({
    sallyport: `#!/bin/sh\nexec '${process.execPath}' '${MAIN}' "$@"\n`,
    npx: `#!/bin/sh\nshift 2\nexec '${FILESYSTEM.join("' '")}' "$@"\n`,
  });
  for (const program of ['sallyport', 'npx']) chmodSync(join(PATH, program), 0o755);
  return { workspace, PATH, here: (snippet) => snippet.replaceAll('/srv/app', workspace) };
}

test('every snippet has a test', () => expect(untested).toEqual([]));

test('the preset reads, keeps secrets, and writes once a slow approval is collected', async () => {
  const { workspace, PATH, here } = reader({ notes: 'hello', '.env': 'A=1' });
  const cwd = tempFolder();
  expect(await shell(here(init), '', { PATH }, cwd)).toMatchObject({ code: 0 });
  const { url } = await serve(cwd);
  const { SALLYPORT_TOKEN } = parseEnv(readFileSync(join(cwd, '.env'), 'utf8'));
  const filledIn = here(settings).replace('<token>', SALLYPORT_TOKEN).replace('http://127.0.0.1:8088', url);
  const { command, args, env } = JSON.parse(filledIn).mcpServers.files;
  const client = await connected([command, ...args.toSpliced(1, 0, '--hold', '1s')], {
    env: { ...env, PATH },
  });
  const call = (name, file, more = {}) =>
    client.callTool({ name, arguments: { path: join(workspace, file), ...more } });
  const operator = (...words) => sallyport(words, { cwd, env: { SALLYPORT_URL: url } });

  expect(textOf(await call('read_text_file', 'notes'))).toBe('hello');
  expect(textOf(await call('read_text_file', '.env'))).toContain('Sallyport refused');

  const write = () => call('write_file', 'new', { content: 'hi' });
  expect(textOf(await write())).toContain('same call again');
  const [{ action_id }] = JSON.parse((await operator('pending', '--json')).stdout);
  expect(await operator('approve', action_id)).toMatchObject({ code: 0 });
  expect(existsSync(join(workspace, 'new'))).toBe(false);
  expect((await write()).isError).toBeFalsy();
  expect(readFileSync(join(workspace, 'new'), 'utf8')).toBe('hi');
});

test('the rules admit one tool, prompts and some resources', async () => {
  const client = await proxied(await startGate({ tools: rules }), 'demo', EVERYTHING);
  expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(['echo']);
  expect((await client.getPrompt({ name: 'simple-prompt' })).messages).toHaveLength(1);
  const [{ uri }] = (await client.listResources()).resources;
  expect((await client.readResource({ uri })).contents).toMatchObject([{ uri }]);
  await expect(client.readResource({ uri: 'demo://resource/dynamic/text/1' })).rejects.toThrow('refused');
});

test('a drafted pin holds through a proxy that serves HTTP and one that calls it', async () => {
  const { workspace, PATH, here } = reader({ notes: 'hello' });
  const cwd = tempFolder();
  expect(await shell(here(pin), '', { PATH }, cwd)).toMatchObject({ code: 0 });
  const draft = readFileSync(join(cwd, 'files.yaml'), 'utf8');
  const gate = await startGate({ config: draft.replaceAll('require_approval: true', '') });
  const env = { ...accessTo(gate), PATH };

  const front = spawn('/bin/sh', ['-c', `exec ${here(listen).replace('8090', '0')}`], {
    env: { ...env, SALLYPORT_MCP_TOKEN: 'for-clients' },
  });
  const closed = once(front, 'close');
  onTestFinished(async () => {
    front.kill();
    await closed;
  });
  const [announcement] = await once(createInterface(front.stderr), 'line');
  const [url] = announcement.match(/http:\S+/);
  const client = await connected(['/bin/sh', '-c', `exec ${remote.replace(/http:\S+/, url)}`], {
    env: { ...env, FILES_AUTH: 'Bearer for-clients' },
  });

  const path = join(workspace, 'notes');
  expect(textOf(await client.callTool({ name: 'read_text_file', arguments: { path } }))).toBe('hello');
});
