import { spawnSync } from 'node:child_process';
import { createHmac } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createLocalJWKSet, jwtVerify } from 'jose';
import { expect, test } from 'vitest';
import { credentialsOf } from '../../src/policy/config/credentials.js';
import { parseConfig } from '../../src/policy/config/load.js';
import { hashJson } from '../../src/wire/hash.js';
import { parseJson } from '../../src/wire/parse-json.js';
import { sallyport, tempFolder } from '../harness/cli.js';
import { AGENT_TOKEN, START_MS, startGate } from '../harness/gate.js';

const SECRET = ' a key, spaces and all ';
const env = { DRAFTCAT_GRANT_SECRET: SECRET };
const DCG1 = 'execution_grant: {secret_env: DRAFTCAT_GRANT_SECRET}';
const JWS = 'execution_grant: {format: jws}';
const ARGS = '{"to":"billing@example.com"}';
const CALL = ['--tool', 'send_email', '--args', ARGS];
const HOUR_MS = 3_600_000;

const gateWith = (toolGate, startAtMs = Date.now()) =>
  startGate({ tools: '- name: send_email', toolGate }, { env, startAtMs });
const grantFrom = async (gate, args = ARGS) =>
  (await gate.consume(await gate.ask(`{"tool":"send_email","args":${args}}`))).execution_grant;
const verify = (gate, ...words) => sallyport(['gate', 'verify-grant', ...words], { cwd: gate.folder, env });
const keysOf = async (gate) => (await gate.request('/.well-known/jwks.json', { token: null })).json;
const dcg1Of = (payload, secret = SECRET) => {
  const signed = `dcg1.${Buffer.from(payload).toString('base64url')}`;
  return `${signed}.${createHmac('sha256', secret).update(signed).digest('base64url')}`;
};
const python = (words, { input = '', secret = SECRET } = {}) =>
  spawnSync('python3', ['-B', ...words], {
    cwd: new URL('../../examples', import.meta.url),
    env: { PATH: process.env.PATH, GRANT_SECRET: secret, PYTHONUTF8: '1' },
    encoding: 'utf8',
    input,
  });

test("a dcg1 grant has draftcat's field order, escaping and key bytes", async () => {
  const gate = await gateWith(DCG1, START_MS);
  const asked = await gate.ask({ action_id: 'a1', tool: 'send_email', agent: 'R&D', run_id: 'r1' });
  await gate.advance(61_500);
  expect((await gate.consume(asked)).execution_grant).toBe(
    dcg1Of(
      `{"action_id":"a1","tool":"send_email","agent":"R\\u0026D","run_id":"r1","args_hash":"${asked.args_hash}",` +
        `"binding_hash":"${asked.binding_hash}","consumed_at":"2026-09-17T14:01:01Z","expires_at":"2026-09-17T18:00:00Z"}`,
    ),
  );
});

test('only the one successful consume shows a grant', async () => {
  const gate = await gateWith(DCG1);
  const asked = await gate.ask({ tool: 'send_email' });
  const consumes = await Promise.all(Array.from({ length: 10 }, () => gate.consume(asked)));
  const granted = consumes.filter((answer) => answer.execution_grant);
  expect(granted).toMatchObject([{ permit: 'execute' }]);
  const rest = [asked, await gate.poll(asked), await gate.complete(asked), await gate.receipts(), gate.logs];
  expect(JSON.stringify(rest)).not.toContain('dcg1.');
});

test('with no grant configured, there is no grant, no public key and nothing to verify with', async () => {
  const gate = await gateWith('');
  expect(await grantFrom(gate)).toBeUndefined();
  expect(await keysOf(gate)).toEqual({ keys: [] });
  expect(await verify(gate, 'x', ...CALL)).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/no key/),
  });
});

test('replaced credentials sign the next grant', async () => {
  const gate = await gateWith(DCG1);
  gate.server.replaceCredentials(
    credentialsOf(parseConfig(`tool_gate: {${DCG1}}`).config, {
      SALLYPORT_TOKEN: AGENT_TOKEN,
      DRAFTCAT_GRANT_SECRET: 'rotated',
    }),
  );
  const grant = await grantFrom(gate);
  expect(grant).toBe(dcg1Of(Buffer.from(grant.split('.')[1], 'base64url'), 'rotated'));
});

test.each([
  [DCG1, '', 'DRAFTCAT_GRANT_SECRET is not set'],
  [DCG1, AGENT_TOKEN, 'same value as SALLYPORT_TOKEN'],
  ['execution_grant: {}', SECRET, 'needs `secret_env`, or `format: jws`'],
  ['execution_grant: {format: jws, secret_env: KEY}', SECRET, 'cannot go with `format: jws`'],
])('no gate starts from %s with the secret %j', async (toolGate, secret, cause) => {
  const starting = startGate({ tools: '- name: t', toolGate }, { env: { DRAFTCAT_GRANT_SECRET: secret } });
  await expect(starting).rejects.toThrow(cause);
});

test('verify-grant accepts a grant for its own call, and names what is wrong with any other', async () => {
  const gate = await gateWith(DCG1, Date.now() - HOUR_MS);
  const old = await grantFrom(gate);
  await gate.advance(HOUR_MS);
  const grant = await grantFrom(gate);
  const forged = dcg1Of(Buffer.from(grant.split('.')[1], 'base64url'), 'another key');

  expect(await verify(gate, grant, ...CALL, '--max-age', '5m')).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^VALID {2}send_email\n {2}action: \S+\n {2}consumed: \S+Z\n$/),
  });
  const refusals = [
    [[grant, '--tool', 'wire_money', '--args', ARGS], 'is for tool "send_email"'],
    [[grant, '--tool', 'send_email'], 'other arguments'],
    [[old, ...CALL, '--max-age', '5m'], 'older than 5m'],
    [[forged, ...CALL], 'signature'],
    [['', ...CALL], 'form'],
    [[dcg1Of('null'), ...CALL], 'not an execution grant'],
  ];
  for (const [words, cause] of refusals) {
    const { code, stdout } = await verify(gate, ...words);
    expect([code, stdout]).toEqual([1, expect.stringMatching(`^INVALID {2}\\w+\n {2}problem: .*${cause}`)]);
  }
  expect((await verify(gate, grant)).code).toBe(2);
}, 60_000);

test('a JWS grant is a JWT whose published key outlives a restart', async () => {
  const gate = await gateWith(JWS, START_MS);
  const grant = await grantFrom(gate);
  await gate.restart();
  const keys = await keysOf(gate);
  expect(Object.keys(keys.keys[0]).sort()).toEqual(['alg', 'crv', 'kid', 'kty', 'use', 'x']);
  const { payload } = await jwtVerify(grant, createLocalJWKSet(keys), { currentDate: new Date(START_MS) });
  expect(payload).toMatchObject({
    tool: 'send_email',
    args_hash: hashJson(parseJson(ARGS)),
    jti: payload.action_id,
    iat: START_MS / 1000,
    exp: (START_MS + 4 * HOUR_MS) / 1000,
  });
});

test("verify-grant checks a JWS with keys from a URL or a file, and refuses another gate's", async () => {
  const [gate, other] = [await gateWith(JWS), await gateWith(JWS)];
  const cwd = tempFolder({ 'keys.json': JSON.stringify(await keysOf(gate)) });
  const grant = await grantFrom(gate);
  const codeOf = async (presented, keys) =>
    (await sallyport(['gate', 'verify-grant', presented, ...CALL, '--jwks', keys], { cwd })).code;
  expect(await codeOf(grant, `${gate.url}/.well-known/jwks.json`)).toBe(0);
  expect(await codeOf(grant, 'keys.json')).toBe(0);
  expect(await codeOf(await grantFrom(other), 'keys.json')).toBe(1);
  expect(await codeOf(grant, `${gate.url}/no-keys-here`)).toBe(2);
}, 60_000);

test.each([DCG1, JWS])('verify-grant refuses an expired grant from %s', async (toolGate) => {
  const gate = await gateWith(toolGate, Date.now() - 5 * HOUR_MS);
  const keys = toolGate === JWS ? ['--jwks', `${gate.url}/.well-known/jwks.json`] : [];
  const { code, stdout } = await verify(gate, await grantFrom(gate), ...CALL, ...keys, '--json');
  expect(code).toBe(1);
  expect(JSON.parse(stdout)).toMatchObject({
    valid: false,
    problem: expect.stringContaining('expired'),
    grant: { tool: 'send_email' },
  });
});

test('the Python example accepts a real grant for its own call only, until it expires', async () => {
  const args = '{"to":"<a&b>","n":1.50,"zero":-0,"😀":1,"\\ue000":[true,null]}';
  const grant = await grantFrom(await gateWith(DCG1), args);
  const expired = await grantFrom(await gateWith(DCG1, Date.now() - 5 * HOUR_MS), args);
  const check = (words, options?) => {
    const { status, stdout, stderr } = python(['verify_grant.py', ...words], options);
    return `${status} ${stdout}${stderr}`;
  };
  expect(check([grant, 'send_email', args])).toMatch(/^0 VALID/);
  expect(check([grant, 'send_email', args.replace('1.50', '1.5')])).toMatch(/^1 .*other arguments/);
  expect(check([grant, 'send_email', args.replace('{', '{"n":9,')])).toMatch(/^1 .*repeat a key/);
  expect(check([grant, 'wire_money', args])).toMatch(/^1 .*another tool/);
  expect(check([grant, 'send_email', args], { secret: 'another key' })).toMatch(/^1 .*signature/);
  expect(check([expired, 'send_email', args])).toMatch(/^1 .*expired/);
}, 60_000);

test('the Python example reproduces every hash vector', () => {
  const input = readFileSync(new URL('../cases/hash-vectors.json', import.meta.url), 'utf8');
  const script = `import json, sys, verify_grant
for vector in json.load(sys.stdin): print(verify_grant.args_hash(vector["args_json"]))`;
  const hashes = python(['-c', script], { input }).stdout.trim().split('\n');
  expect(hashes).toEqual(JSON.parse(input).map((vector) => vector.args_hash));
});
