import { expect, test } from 'vitest';
import { reviewConfig } from '../../src/policy/config/load.js';
import { compileToolGlob, toolGlobsOverlap } from '../../src/wire/glob.js';
import { guardedBy } from '../guards/guarded.js';
import { sallyport, serve, tempFolder } from '../harness/cli.js';
import { startGate } from '../harness/gate.js';

const RULES = 'tool_gate:\n  tools:\n  - name: drop_db\n  - name: delete_user\n  - match: "mcp__fs__*"\n';
const rule = (args) =>
  `  - name: run\n    args:\n      value:\n        ${args.replaceAll('\n', '\n        ')}`;
const guard = (keys) => `  guards:\n  - ${keys.replaceAll('\n', '\n    ')}`;
const contract = (tool, predicate) =>
  `  contracts:\n  - tool: ${tool}\n    predicates:\n    - ${predicate.replaceAll('\n', '\n      ')}`;
const caller = (tools) => `  callers: [{name: billing, token_env: BILLING, tools: ${tools}}]`;
const KEYWORDS = 'kind: deniedKeywords\nargument: text\nkeywords:';

/** The text after the rules, the part of it that is on the faulty line, and the cause. */
const SLIPS = [
  [guard('kind: argument_pattern\nregex: "\\bdrop\\b"'), 'regex', 'a backspace'],
  [rule('regex: "\\bok\\b"'), 'regex', 'a backspace'],
  ['  - name: run\n    schema: {properties: {a: {pattern: "\\bok"}}}', 'schema', 'a backspace'],
  [guard('kind: argument_pattern\nregex: |\n  drop'), 'regex', 'ends with a line break'],
  [guard('kind: argument_pattern\nregex: /drop/i'), 'regex', 'between slashes'],
  [guard('kind: argument_pattern\nregex: ‘drop’'), 'regex', 'curly quotes'],
  [rule('shell: {deny: [“rm”]}'), 'deny', 'curly quotes'],
  [rule('shell: {deny: ["rm –rf"]}'), 'deny', 'long dash'],
  [rule('shell:\n  deny:\n  - rm\n    - sudo'), '- rm', 'runs on into the `-` line'],
  [rule('shell:\n  deny: [rm\n    sudo]'), 'deny', 'runs on into the next line'],
  [rule('path: {deny: [„.env“]}'), 'deny', 'curly quotes'],
  [rule('path:\n  deny:\n  - .env, .git'), '.env', 'holds a comma'],
  [rule('path: {deny: ["*.pem, *.key"]}'), 'deny', 'not as several'],
  [rule('path: {deny: ["*.{pem,key}"]}'), 'deny', 'alternatives'],
  [rule('path: {deny: [".e\u200bnv"]}'), 'deny', 'invisible'],
  [rule('path: {deny: ["[!a]*"]}'), 'deny', 'does not negate'],
  ['  - match: "{read,list}_*"', 'read', 'alternatives'],
  ['  - name: "remove_*"', 'remove', 'use `match`'],
  ['  - name: read, list', 'read', 'not as several'],
  [guard('kind: forbidden_tool\ntools:\n- drop_db, delete_user'), ', delete', 'holds a comma'],
  [guard('kind: forbidden_tool\ntools: ["drop_db,delete_user"]'), 'tools: [', 'not as several'],
  [guard('kind: forbidden_tool\ntools: [drop_db delete_user]'), 'tools: [', 'not as several'],
  [guard('kind: forbidden_tool\ntools: ["^drop"]'), 'tools: [', 'no regex'],
  [guard('kind: canary\ntools: ["“lure”"]'), 'tools: [', 'quotes as part'],
  [guard('kind: rewrite\nremove:\n- force, sudo'), 'force', 'holds a comma'],
  [guard('kind: rewrite\nset:\n  “dry_run”: true'), 'dry_run', 'curly quotes'],
  [guard('kind: argument_pattern\nregex: a\ntools: [drop_bd]'), 'drop_bd', 'did you mean `drop_db`?'],
  [guard('kind: argument_pattern\nregex: a\ntools: ["mcp__sf__*"]'), '__sf', 'no rule lists'],
  [guard('kind: sequence\nafter: [read_mail]'), 'after', 'no rule lists'],
  [guard('kind: taint\nsources: [read_mail]'), 'sources', 'no rule lists'],
  [guard('kind: per_tool_budget\nmax_calls: {dropdb: 1}'), 'dropdb', 'no rule lists'],
  [guard('kind: per_tool_budget\nmax_calls: {"drop[": 1}'), 'drop[', 'not a valid'],
  [guard('kind: provenance\ndestinations: {send: {to: email}}'), 'send', 'no rule lists'],
  [guard('kind: provenance\ntrusted: [{tools: [contacts]}]'), 'contacts', 'no rule lists'],
  ['  result_guards: [{kind: secret, tools: [read]}]', 'secret', 'no rule lists'],
  [caller('[Drop_db]'), 'billing', 'did you mean `drop_db`?'],
  [caller('["mcp__fs__read*"]'), 'billing', "no rule's `match`"],
  [contract('dropdb', `${KEYWORDS} [a]`), 'dropdb', 'no rule lists'],
  [contract('drop_db', `${KEYWORDS}\n- secret, password`), 'secret', 'holds a comma'],
  [contract('drop_db', '{kind: forbiddenIfPrecededBy, triggerTools: [read]}'), 'trigger', 'no rule lists'],
];

test.each(SLIPS)('a slip is one error, at its line:\n%s', (text, marker, cause) => {
  const { config, problems } = reviewConfig(RULES + text);
  const line = RULES.split('\n').length + text.split('\n').findIndex((each) => each.includes(marker));
  expect(config).toBeUndefined();
  expect(problems).toMatchObject([{ level: 'error', line }]);
  expect(`${problems[0].message} ${problems[0].help}`).toContain(cause);
});

test.each([
  guard("kind: argument_pattern\nregex: '\\bdrop\\b'"),
  guard('kind: argument_pattern\nregex: "\\\\bdrop[\\x00-\\x08\\t]{1,3}"'),
  guard('kind: argument_pattern\nregex: /bin/su'),
  guard('kind: argument_pattern\nregex: |-\n  drop'),
  guard('kind: canary\ntools: [lure]\ndescription: “Root” access, for admins'),
  guard('kind: forbidden_tool\ntools: [unlisted, Search the web, "wipe_*"]'),
  `${guard('kind: canary\ntools: [lure]')}\n  - {kind: sequence, after: [lure]}`,
  guard(
    'kind: argument_pattern\nregex: a\ntools: [DROP_DB, "*delete*", mcp__fs__read, "*__write", "mcp__[e-g]s__?"]',
  ),
  guard('kind: skill_script\ntools: [drop_db]\narg: script\nscripts:\n- echo a, b'),
  caller('[drop_db, mcp__fs__read, "mcp__fs__*"]'),
  rule('one_of:\n- "Smith, John"\n- 1,000\n- "“as typed”"\n- l’été'),
  rule("path: {deny: ['a\\, b', '\\{a,b}', '{{name}}', 'a,v', My Documents]}"),
  rule('glob: \'{"a":1,"b":*}\''),
  contract('drop_db', `${KEYWORDS}\n- "secret, password"`),
  '  - name: Search the web',
])('what is meant passes with no remark:\n%s', (text) => {
  expect(reviewConfig(RULES + text).problems).toEqual([]);
});

test('a comma in a value or a phrase is only remarked on, and an ignored section is not read', () => {
  const text = `${RULES}${rule('one_of:\n- Smith, John')}\n${contract('run', `${KEYWORDS}\n- dear sir, hello`)}`;
  const { config, problems } = reviewConfig(`${text}\npipelines:\n- “a”, b`);
  expect(config).toBeDefined();
  expect(problems.map(({ level }) => level)).toEqual(['warning', 'warning', 'warning']);
});

test('validate and serve refuse a slip, also through an alias or in a contracts file', async () => {
  const contracts = (tool) =>
    JSON.stringify({
      schema: 'gatekeeper.contract/1',
      contracts: [{ tool, predicates: [{ kind: 'piiScan', argument: 'text' }] }],
    });
  const cwd = tempFolder({
    'sallyport.yaml': `models: &word "\\bdrop"\n${RULES}${guard('kind: argument_pattern\nregex: *word')}`,
    'unlisted.yaml': `${RULES}  contracts: unlisted.json`,
    'unlisted.json': contracts('dropdb'),
    'braces.yaml': `${RULES}  contracts: braces.json`,
    'braces.json': contracts('{drop_db,delete_user}'),
  });
  for (const [args, cause] of [
    [['validate'], /ERROR sallyport.yaml:9:5 .* a backspace/],
    [['serve'], /sallyport.yaml:9:5 .* a backspace/],
    [
      ['validate', '--config', 'unlisted.yaml'],
      /\$\.contracts\[0\]\.tool names `dropdb`, which no rule lists/,
    ],
    [['validate', '--config', 'braces.yaml'], /\$\.contracts\[0\]\.tool: has alternatives/],
  ]) {
    const { code, stdout, stderr } = await sallyport(args, { cwd });
    expect(code).not.toBe(0);
    expect(stdout + stderr).toMatch(cause);
  }
});

test('`*` in a rule and in a guard matches a name with a slash', async () => {
  const { runs } = await guardedBy('{kind: forbidden_tool, tools: ["*delete*", "**/wipe"]}');
  const ran = [];
  for (const tool of ['files/read', 'files/delete', 'a/delete/b', 'a/wipe', 'wipe'])
    if (await runs(tool, {})) ran.push(tool);
  expect(ran).toEqual(['files/read']);
});

test("`*` in an argument's glob still stops at a slash", async () => {
  const gate = await startGate({
    tools: '- {name: read, on_mismatch: deny, args: {file: {glob: "docs/*"}}}',
  });
  expect((await gate.ask({ tool: 'read', args: { file: 'docs/a/b' } })).decision).toBe('deny');
});

test('two patterns overlap exactly when some name matches both', () => {
  const spell = (parts, most) =>
    most ? ['', ...spell(parts, most - 1).flatMap((rest) => parts.map((part) => part + rest))] : [''];
  const names = spell(['a', 'b', '/'], 6);
  const patterns = spell(['a', '[^a]', '[ab]', '*'], 3).map((text) => ({
    text,
    matched: new Set(names.filter(compileToolGlob(text))),
  }));
  const wrong = patterns.flatMap((one) =>
    patterns
      .filter(
        (other) =>
          toolGlobsOverlap(one.text, other.text) !== [...one.matched].some((name) => other.matched.has(name)),
      )
      .map((other) => [one.text, other.text]),
  );
  expect(wrong).toEqual([]);
});

const withDotEnv = (lines) =>
  tempFolder({
    'sallyport.yaml': 'operators: [{name: admin, token_env: ADMIN}]',
    '.env': `SALLYPORT_TOKEN=agent-token # a comment\nCOLOUR=a#b\n${lines}\n`,
  });

test.each([
  ['ADMIN=Xk#9fLq7Lw2pZr8Tn4Vb', /\.env:3:1 a `#` .* cuts ADMIN to under the 16 characters/],
  ['ADMIN=Xk9fLq7Lw2pZr8Tn4Vb#more', /\.env:3:1 a `#` .* cuts ADMIN short/],
  ['ADMIN=Xk9fLq7Lw2pZr8T', /ADMIN of operator `admin` has under 16 characters/],
])('the gate does not start with %s, and shows none of it', async (line, cause) => {
  const { code, stdout, stderr } = await sallyport(['serve'], { cwd: withDotEnv(line) });
  expect(code).not.toBe(0);
  expect(stderr).toMatch(cause);
  expect(stdout + stderr).not.toMatch(/Xk|9fLq/);
});

test('a quoted token of 16 characters keeps its `#`', async () => {
  const { url } = await serve(withDotEnv("ADMIN='Xk#9fLq7Lw2pZr8T'"));
  const statusWith = async (token) =>
    (await fetch(`${url}/operator/status`, { headers: { authorization: `Bearer ${token}` } })).status;
  expect([await statusWith('Xk#9fLq7Lw2pZr8T'), await statusWith('Xk')]).toEqual([200, 401]);
});
