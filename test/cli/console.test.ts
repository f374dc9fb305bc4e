import { readdirSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { sallyport, serve, start, tempFolder } from '../harness/cli.js';

const LINK = /http:\S+\/console#code=\S+/;
const FILES = {
  'sallyport.yaml': 'operators: [{name: admin, token_env: SALLYPORT_OPERATOR_TOKEN}]',
  '.env': 'SALLYPORT_TOKEN=agent-token\nSALLYPORT_OPERATOR_TOKEN=operator-token-for-tests',
};

const printed = (command, pattern) =>
  vi.waitUntil(() => pattern.exec(command.output())?.[0], { timeout: 60_000, interval: 20 });

/** Follows a link as the console does, and gives the way to read operator routes. */
async function follow(link) {
  const { origin, hash } = new URL(link);
  const body = JSON.stringify({ code: hash.slice('#code='.length) });
  const signedIn = await fetch(`${origin}/operator/session`, { method: 'POST', headers: { origin }, body });
  const headers = { cookie: signedIn.headers.get('set-cookie').split(';')[0] };
  return async (route) => (await fetch(`${origin}/operator/${route}`, { headers })).json();
}

test('serve keeps the link out of a log, and `console` gets one with the token', async () => {
  const cwd = tempFolder(FILES);
  const server = await serve(cwd);
  const { stdout } = await sallyport(['console', '--json'], { cwd, env: { SALLYPORT_URL: server.url } });
  const read = await follow(JSON.parse(stdout).url);
  expect(await read('session')).toMatchObject({ operator: 'admin' });

  await server.kill();
  expect(server.output()).toContain('sallyport console');
  expect(server.output()).not.toContain('code=');
});

test('serve prints a link when asked to, once, and never logs its code', async () => {
  const server = await serve(tempFolder(FILES), { args: ['--sign-in-link'] });
  const link = await printed(server, LINK);
  const read = await follow(link);
  expect(await read('session')).toMatchObject({ operator: 'admin' });

  const { stdout, stderr: log } = await server.kill();
  const [, code] = link.split('#code=');
  expect(stdout.split(code)).toHaveLength(2);
  expect(log).toContain('draining');
  expect(log).not.toContain(code);
});

test('the live demo is busy when its link appears, goes on calling, and leaves nothing behind', async () => {
  const cwd = tempFolder();
  const demo = start(['demo', '--console'], { cwd, env: { TMPDIR: cwd } });
  const read = await follow(await printed(demo, LINK));
  const { pending } = await read('pending');
  expect(new Set(pending.map(({ agent }) => agent))).toEqual(
    new Set(['billing', 'mail', 'coding', 'triage']),
  );
  const { caps } = await read('status');
  await expect.poll(async () => (await read('status')).caps).not.toEqual(caps);

  expect(await demo.kill('SIGINT')).toMatchObject({ code: 0, stderr: '' });
  expect(readdirSync(cwd)).toEqual([]);
});
