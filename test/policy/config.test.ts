import { Ajv } from 'ajv';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { parseConfig, reviewConfig } from '../../src/policy/config/load.js';
import { ConfigSchema } from '../../src/policy/config/schema.js';
import { settingsOf } from '../../src/policy/config/settings.js';
import { configFrom } from './config-from.js';

const CLEAN = `webhook: {enabled: true, addr: "127.0.0.1:0", secret_env: TOKEN}
operators:
  - {name: admin, token_env: ADMIN}
telegram: {token_env: BOT, chat_id: -100123, security: {allowed_users: [1]}}
tool_gate:
  repeat_window: 0
  notify_outcomes: off
  execution_grant: {secret_env: GRANT}
  callers:
    - {name: billing, token_env: BILLING, tools: [refund]}
  tools:
    - name: refund
      require_approval: true
      on_mismatch: deny
      max_calls_per_day: 20
      args:
        amount: {max: 1500}
`;
const rule = (keys) => `tool_gate: {tools: [{name: t, ${keys}}]}`;
const constraint = (keys) => rule(`args: {v: {${keys}}}`);

test('a misspelt key is refused with its line and the key that was meant', () => {
  const text = 'tool_gate:\n  tools:\n    - name: send_email\n      require_aproval: true\n';
  const message =
    'sallyport.yaml:4:7 unknown key `require_aproval` in tool `send_email`\n  did you mean `require_approval`?';
  expect(() => parseConfig(text)).toThrow(expect.objectContaining({ code: 'bad_setup', message }));
});

test('every problem is reported at once, in the order of the file', () => {
  const text = CLEAN.replace('1500', 'lots')
    .replace('deny', 'dney')
    .replace('addr', 'adr')
    .replace('-100123', '1.5');
  expect(reviewConfig(text).problems.map(({ line, path }) => `${line} ${path}`)).toEqual([
    '1 webhook.adr',
    '4 telegram.chat_id',
    '14 tool_gate.tools[0].on_mismatch',
    '17 tool_gate.tools[0].args.amount.max',
  ]);
});

test.each([
  ['a byte order mark and CRLF', `\uFEFF${CLEAN.replaceAll('\n', '\r\n')}`],
  ['other letter case', CLEAN.replace('deny', 'Deny').replace('off', 'OFF')],
  ['quoted numbers and booleans', CLEAN.replace(/\b(1500|20|true)\b/g, '"$1"')],
  ['yes for true', CLEAN.replaceAll('true', 'Yes')],
  ['another spelling of an amount', CLEAN.replace('1500', '1_500.00')],
  [
    'anchors and merges',
    CLEAN.replace('[refund]', '[&tool refund]')
      .replace('name: refund', 'name: *tool')
      .replace('{max', '{<<: {max: 1}, max'),
  ],
  ['blank sections', `${CLEAN}state:\ntimeouts:\n`],
])('a file with %s gives the same config', (_, text) => {
  expect(configFrom(text)).toEqual(configFrom(CLEAN));
});

test.each([
  ['', 'the file is empty'],
  ['- a', 'the file must be a mapping'],
  ['a: 1\n---\nb: 2', 'a second YAML document'],
  ['tool_gate:\n\ttools: []', 'indented with a tab'],
  ['tool_gate: {tools: [', 'invalid YAML'],
  ['tool_gate: &a {tools: *a}', 'no anchor `&a` ends before'],
  ['webhook:\n  addr:\u00a0x\n  enabled: true', 'line 2 has a no-break space'],
  ['metrics:\n  token_env:\u00a0 X', 'a no-break space follows this key'],
  ['toolgate: {}', 'did you mean `tool_gate`?'],
  [rule('risk: low, risk: high'), 'duplicate key `risk`'],
  [rule('Risk: high'), 'did you mean `risk`?'],
  [rule('risk: hihg'), 'did you mean `high`?'],
  [rule('require_approval: maybe'), 'must be true or false'],
  [rule('max_calls_per_day: 0'), 'must be at least 1'],
  [rule('max_calls_per_day: 1.0000000000000000001'), 'must be a whole number'],
  [
    rule('risk: high, remember_approval: true'),
    '`remember_approval` in tool `t` cannot go with `risk: high`',
  ],
  [rule('risk: high, allow_grants: true'), '`allow_grants` in tool `t` cannot go with `risk: high`'],
  [rule(`definition_sha256: "sha256:${'A'.repeat(64)}"`), '64 lowercase hex digits'],
  [rule('args: {"#calls": {max: 1}}'), 'starts with `#`'],
  [constraint('optional: true'), 'has no condition'],
  [constraint('max:5'), 'put a space after the colon'],
  [constraint('max: 1,000'), 'unknown key `000`'],
  [constraint('max: .inf'), 'must be a decimal number'],
  [constraint('min: 2, max: 1'), '`args.v.min` in tool `t` is above `max`'],
  [constraint('review_above: 5, max: 5.0'), 'must be below `max`'],
  [constraint('max_per_day: -1'), 'must not be negative'],
  [constraint('glob: *.txt'), 'needs quotes'],
  [constraint('glob: !secret x'), 'needs quotes'],
  [constraint('regex: "\\d"'), 'single quotes'],
  [constraint('one_of: acme'), 'must be a list'],
  ['tool_gate: {tools: [{name: " "}]}', 'must not be empty'],
  ['tool_gate: {tools: [{risk: low}]}', 'needs `name`'],
  ['tool_gate: {tools: [{name: t}, {name: t}]}', 'is a duplicate'],
  ['tool_gate: {repeat_window: 10}', 'must be a duration with its unit'],
  ['tool_gate: {max_repeats: -1}', 'must be at least 0'],
  ['tool_gate: {require_caller: true}', 'needs at least one entry in `callers`'],
  [
    'tool_gate: {callers: [{name: a, token_env: A}, {name: b, token_env: A}]}',
    '`token_env` in caller `b` is a duplicate',
  ],
  ['tool_gate: {callers: [{name: a, token_env: SALLYPORT_TOKEN}]}', 'same variable as `webhook.secret_env`'],
  ['operators: [{name: a, token_env: SALLYPORT_TOKEN}]', 'could approve itself'],
  ['webhook: {enabled: false}', 'requires the listener'],
  ['webhook: {addr: 8088}', 'must be host:port'],
  ['webhook: {max_body_bytes: 16777217}', 'must be at most 16777216'],
  ['timeouts: {operator_approval: 0}', 'must be at least 1s'],
  ['state: {path: ~/state.db}', 'only a shell expands'],
  ['telegram: {api_root: localhost}', 'must be an http or https URL'],
])('%j is refused: %s', (text, cause) => {
  expect(() => parseConfig(text)).toThrow(cause);
});

test.each([
  ...['require_approval', 'on_mismatch', 'risk', 'args', 'max_calls_per_day', 'definition_sha256'].flatMap(
    (key) => [rule(`${key}: `), rule(`${key}: ""`)],
  ),
  ...['equals: ', 'max: ', 'max_per_day: ""', 'glob: ""', 'regex: ""', 'one_of: []', 'one_of: [~]'].map(
    (keys) => constraint(`min: 0, ${keys}`),
  ),
  rule('args: {v: }'),
  'tool_gate: {callers: [{name: a, token_env: A, tools: []}]}',
  'tool_gate: {callers: [{name: a, token_env: A, tools: }]}',
])('an empty value never loosens a rule: %s', (text) => {
  expect(() => parseConfig(text)).toThrow(/has no value|must /);
});

test('a token pasted in place of its variable is not repeated', () => {
  const { problems } = reviewConfig('telegram: {token_env: "123:hunter2"}');
  expect(problems).toMatchObject([{ message: expect.stringContaining('name of an environment variable') }]);
  expect(JSON.stringify(problems)).not.toContain('hunter2');
});

test('aliases that expand without bound are refused', () => {
  const levels = Array.from(
    { length: 30 },
    (_, level) => `k${level + 1}: &a${level + 1} [*a${level}, *a${level}, *a${level}]`,
  );
  expect(() => parseConfig(['k0: &a0 x', ...levels].join('\n'))).toThrow('aliases expand to more than');
});

test('a draftcat config loads, with one warning for all that is ignored', () => {
  const { config, warnings } = parseConfig(
    `${CLEAN}models: {small: {model: m}}\ntimeouts: {ai_call: 30s}\npipelines:\n`,
  );
  expect(config).toEqual(configFrom(CLEAN));
  expect(warnings).toEqual([expect.stringMatching(/:18:1 .*models, timeouts.ai_call, pipelines$/)]);
});

test('a config is plain data with exact amounts', () => {
  const config = structuredClone(configFrom(rule('args: {__proto__: {max: 9007199254740993.10}}')));
  expect(Object.entries(config.tool_gate.tools[0].args)).toEqual([
    ['__proto__', { max: '9007199254740993.1', optional: false }],
  ]);
});

test('the published schema is valid, and judges a file as an editor reads it', () => {
  const validate = new Ajv({ allowUnionTypes: true }).compile(JSON.parse(JSON.stringify(ConfigSchema)));
  expect(validate(parse(CLEAN))).toBe(true);
  expect(validate(parse(rule('require_aproval: true')))).toBe(false);
});

test('settings have defaults', () => {
  expect(settingsOf(configFrom('webhook: {max_body_bytes: 0}'))).toEqual({
    host: '127.0.0.1',
    isShared: false,
    port: 8088,
    maxBodyBytes: 1_048_576,
    maxSkewMs: 300_000,
    requireSignature: false,
    shutdownGraceMs: 30_000,
    statePath: './state.db',
  });
});

test.each([
  ['[::1]:0', '::1', 0],
  [':9000', '0.0.0.0', 9000],
  ['localhost:80', 'localhost', 80],
])('the address %s is host %s and port %i', (address, host, port) => {
  expect(settingsOf(configFrom(`webhook: {addr: "${address}"}`))).toMatchObject({ host, port });
});
