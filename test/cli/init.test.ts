import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { parseEnv } from 'node:util';
import { Ajv } from 'ajv';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { sallyport, tempFolder } from '../harness/cli.js';

const read = (folder, name) => readFileSync(join(folder, name), 'utf8');
const contents = (folder) => readdirSync(folder).map((name) => [name, read(folder, name)]);
const modeOf = (folder, name) => statSync(join(folder, name)).mode & 0o777;

test('the starter policy is valid, for the gate and for an editor, and decides as its comments say', async () => {
  const parent = tempFolder();
  const cwd = join(parent, 'my gate');
  expect((await sallyport(['init', '--dir', 'my gate'], { cwd: parent })).stdout).toContain(`cd '${cwd}'`);

  expect((await sallyport(['validate', '--strict'], { cwd })).stdout).toBe('OK\n');
  const config = read(cwd, 'sallyport.yaml');
  const schema = JSON.parse(read(cwd, /\$schema=(.+)/.exec(config)[1]));
  expect(new Ajv({ strict: false, logger: false }).validate(schema, parse(config))).toBe(true);
  for (const [amount, decision] of [
    [40, 'ALLOW'],
    [250, 'ASK'],
    [2000, 'DENY'],
  ]) {
    const { stdout } = await sallyport(['gate', 'check', 'refund', '--args', `{"amount":${amount}}`], {
      cwd,
    });
    expect(stdout).toMatch(new RegExp(`^${decision} `));
  }
});

test('the tokens differ, are private, and are never printed', async () => {
  const cwd = tempFolder();
  const { stdout } = await sallyport(['init'], { cwd });
  const tokens = Object.values(parseEnv(read(cwd, '.env')));
  expect(new Set(tokens).size).toBe(2);
  for (const token of tokens) {
    expect(token).toMatch(/^[0-9a-f]{64}$/);
    expect(stdout).not.toContain(token);
  }
  expect(modeOf(cwd, '.env')).toBe(0o600);
  expect(read(cwd, '.gitignore')).toBe('.env\nstate.db*\n');
});

test('what is there is kept, and a second run changes nothing', async () => {
  const before = '\ufeffOTHER=1\r\nexport SALLYPORT_TOKEN="mine"\r\nSALLYPORT_OPERATOR_TOKEN=\r\nLAST=2';
  const cwd = tempFolder({ '.env': before, '.gitignore': '.env\r\ndist', 'sallyport.yaml': '# mine' });
  await sallyport(['init'], { cwd });

  expect(read(cwd, '.env').replace(before, '')).toMatch(/^\nSALLYPORT_OPERATOR_TOKEN=\w{64}\n$/);
  expect(modeOf(cwd, '.env')).toBe(0o600);
  expect(read(cwd, '.gitignore')).toBe('.env\r\ndist\nstate.db*\n');
  expect(read(cwd, 'sallyport.yaml')).toBe('# mine');

  const once = contents(cwd);
  expect((await sallyport(['init'], { cwd })).code).toBe(0);
  expect(contents(cwd)).toEqual(once);
});

test('it says so when the new config will be read before an old one', async () => {
  const { stdout } = await sallyport(['init'], { cwd: tempFolder({ 'config.yaml': '' }) });
  expect(stdout).toContain('pass --config config.yaml');
});

test('a folder that cannot be made is named', async () => {
  const { code, stderr } = await sallyport(['init', '--dir', 'taken'], { cwd: tempFolder({ taken: '' }) });
  expect(code).toBe(1);
  expect(stderr).toMatch(/^cannot set up the gate: .*taken'\n$/);
});
