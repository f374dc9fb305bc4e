import { chmodSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sallyport, tempFolder } from '../harness/cli.js';
import { operatedGate } from './operated-gate.js';

function problemsIn({ stdout }) {
  const { checks } = JSON.parse(stdout);
  return checks
    .filter(({ status }) => status !== 'ok')
    .map(({ status, name, detail }) => `${status} ${name}: ${detail}`);
}

test('what init sets up is healthy', async () => {
  const cwd = tempFolder();
  await sallyport(['init'], { cwd });
  expect(problemsIn(await sallyport(['doctor', '--json'], { cwd }))).toEqual([]);
});

test('a careless setup gets a warning for each lapse, and no token is shown', async () => {
  const cwd = tempFolder({
    'sallyport.yaml': 'webhook: {addr: ":0"}\ntool_gate: {callers: [{name: billing, token_env: BILLING}]}',
    '.env': 'SALLYPORT_TOKEN=hunter2',
  });
  chmodSync(join(cwd, '.env'), 0o644);
  const result = await sallyport(['doctor', '--json'], { cwd });
  expect(problemsIn(result)).toEqual(
    [/BILLING is empty/, /easy to guess/, /nobody can approve/, /other machines/, /\.env is open/].map(
      (words) => expect.stringMatching(words),
    ),
  );
  expect(result.code).toBe(0);
  expect(result.stdout).not.toContain('hunter2');
});

test('a config that does not load fails, in the same shape', async () => {
  const result = await sallyport(['doctor', '--json'], {
    cwd: tempFolder({ 'sallyport.yaml': 'colour: red' }),
  });
  expect(result.code).toBe(1);
  expect(JSON.parse(result.stdout)).toMatchObject({
    ok: false,
    checks: [{ name: 'config', status: 'fail' }],
  });
});

test('--online finds the gate, and fails once it is down and its key is gone', async () => {
  const gate = await operatedGate();
  expect((await gate.run('doctor', '--online')).stdout).toMatch(/^OK +gate +ready at/m);
  await gate.kill();
  rmSync(join(gate.cwd, 'data/gate.db.key'));
  const { code, stdout } = await gate.run('doctor', '--online');
  expect(code).toBe(1);
  expect(stdout).toMatch(/^FAIL +store .*key file.*^FAIL +gate +no answer/ms);
});

test('a path rule that admits the secrets is named, also through a link, unless it denies them', async () => {
  const cwd = tempFolder();
  const link = join(tempFolder(), 'link');
  symlinkSync(cwd, link);
  const rule = (name, path) => ({ name, args: { file: { path } } });
  const tools = [
    rule('open', { under: [cwd], deny: ['**/.env'] }),
    rule('linked', { under: [link] }),
    rule('closed', { under: [cwd], deny: ['**/.env', 'state.db*'] }),
    rule('beside', { under: [join(cwd, 'work')] }),
  ];
  writeFileSync(join(cwd, 'sallyport.yaml'), JSON.stringify({ tool_gate: { tools } }));
  const problems = problemsIn(await sallyport(['doctor', '--json'], { cwd }));
  const store = `${cwd}/state.db, ${cwd}/state.db.key`;
  expect(problems.filter((line) => line.includes('exposure'))).toEqual([
    `warn exposure: "open" may reach ${store}`,
    `warn exposure: "linked" may reach ${cwd}/.env, ${store}`,
  ]);
});
