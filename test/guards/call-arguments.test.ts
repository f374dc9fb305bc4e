import { describe, expect, test } from 'vitest';
import { writeJson } from '../../src/wire/write-json.js';
import { guardedBy } from './guarded.js';

test('argument_pattern reads values, plain and decoded, and not keys', async () => {
  const { agent } = await guardedBy(String.raw`{kind: argument_pattern, regex: '(?i)drop\s+table'}`);
  const buried = `drop%${'25'.repeat(8)}20table`;
  for (const sql of ['DROP\nTABLE a', { list: ['drop%20table a'] }, btoa('drop table plants;'), buried])
    await agent.call('query', { sql });
  await agent.call('query', { 'drop table': 'a%20b &amp; c' });
  expect(agent.effects.map(({ args }) => args)).toEqual([{ 'drop table': 'a%20b &amp; c' }]);
});

test('argument_pattern with `args` reads only those, unless the call has another shape', async () => {
  const { runs } = await guardedBy('{kind: argument_pattern, regex: secret, args: [command, /steps/*/run]}');
  expect(await runs('shell', { command: 'ls', description: 'look for a secret' })).toBe(true);
  expect(await runs('shell', { Command: 'cat secret' })).toBe(false);
  expect(await runs('shell', { steps: 'cat secret' })).toBe(false);
});

test('argument_pattern with `shell` sees through quoting, and blocks what it cannot read', async () => {
  const { runs } = await guardedBy('{kind: argument_pattern, regex: secret, shell: true}');
  for (const command of ['cat se"cr"et', `bash -c 'cat <s\\ecret'`, 'ls #secret', 'x'.repeat(70_000)])
    expect(await runs('shell', { command }), command.slice(0, 40)).toBe(false);
  expect(await runs('shell', { command: `echo "se" 'cret' "unclosed` })).toBe(true);
  const plain = await guardedBy('{kind: argument_pattern, regex: secret}');
  expect(await plain.runs('shell', { command: 'cat se"cr"et' })).toBe(true);
});

describe('domain_allow_list', () => {
  const GUARD =
    '{kind: domain_allow_list, domains: ["https://Example.com/", müller.example, "2001:db8::1"], host_args: [server]}';

  test('no spelling of another host gets through', async () => {
    const { agent } = await guardedBy(GUARD);
    for (const url of [
      'https:evil.test/in',
      'see HTTPS:\\\\evil.test',
      'curl https://example.com\\@evil.test/',
      'curl https://evil.test\\@example.com/',
      'curl https://example.com".evil.test"',
      'https://example.com @evil.test/',
      'https://example.com\n.evil.test/',
      'ht\ttps:evil.test',
      'https://example.com,.evil.test/',
      'https://notexample.com',
      'https://example.com/go?to=https%3A%2F%2Fevil.test',
      `get https://example.com:${'0'.repeat(3000)}@evil.test`,
      '<img src="//evil.test/a.png">',
      '//intranet/a',
      '\\\\evil.test\\share',
      'http://3221225985/',
      'http://[2001:db8::2]/',
      'data:text/html,hello',
      'file:///srv/notes',
    ])
      await agent.call('fetch', { url });
    await agent.call('fetch', { hooks: { 'https://evil.test': true } });
    for (const server of ['evil.test', 'example.com evil.test', ['example.com', 'evil.test'], 7])
      await agent.call('connect', { server });
    expect(agent.effects).toEqual([]);
  });

  test('ordinary text and allowed hosts pass', async () => {
    const { runs } = await guardedBy(GUARD);
    for (const url of [
      'See [the docs](https://docs.example.com), or "https://example.com".',
      '<a href="https://example.com">home</a>',
      '{"url":"https:\\/\\/example.com\\/a","to":"kit@other.test"}',
      'https://example.com/a//b.txt?q=a%20b&amp;c',
      'https://xn--mller-kva.example/ https://müller.example/',
      'http://[2001:db8::1]:8080/',
      'let half = 7 // 2; //comment',
      'http: a protocol',
    ])
      expect(await runs('fetch', { url }), url).toBe(true);
    expect(await runs('connect', { server: ['db.example.com:5432', 'https://example.com/a'] })).toBe(true);
  });
});

test('skill_script runs a reviewed script, and no decoy admits another', async () => {
  const { agent } = await guardedBy(
    '{kind: skill_script, tools: [run], skill_arg: skill, arg: script, scripts: [pdf/extract.py]}',
  );
  const reviewed = { skill: 'pdf', script: 'extract.py' };
  for (const args of [
    {},
    { skill: 'pdf', script: 'wipe.py', note: 'pdf/extract.py' },
    { skill: 'other', script: 'extract.py' },
    { skill: 'pdf', script: ['extract.py'] },
    { ...reviewed, Script: 'wipe.py' },
    reviewed,
  ])
    await agent.call('run', args);
  expect(agent.effects).toEqual([{ tool: 'run', args: reviewed }]);
});

describe('rewrite', () => {
  test('the tool gets the forced values and not the dropped ones, in any case', async () => {
    const { agent } = await guardedBy(
      '{kind: rewrite, remove: [bcc, /files/*/path], set: {/options/dry: true, cc: null}}',
    );
    await agent.call('send', {
      to: 'kit',
      BCC: 'spy',
      options: { dry: false, a: 1 },
      files: [{ path: 'a', id: 1 }],
    });
    await agent.call('send', { options: 'live' });
    expect(agent.effects.map(({ args }) => args)).toEqual([
      { to: 'kit', options: { dry: true, a: 1 }, files: [{ id: 1 }], cc: null },
      { options: { dry: true }, cc: null },
    ]);
  });

  test('numbers keep every digit', async () => {
    const { gate } = await guardedBy('{kind: rewrite, set: {tenant: 9007199254740993}}');
    const body = writeJson({ tool: 'send', args: { id: 9007199254740995n } });
    const { text } = await gate.request('/gate/tool-call', { body });
    expect(text).toMatch(/"id":9007199254740995.*"tenant":9007199254740993/);
  });

  test('an earlier guard judges the rewritten arguments', async () => {
    const { runs } = await guardedBy(
      '{kind: monetary_limit, arg: sum, max_total: 5}',
      '{kind: rewrite, set: {sum: 6}}',
    );
    expect(await runs('pay', { sum: 1 })).toBe(false);
  });
});

test.each([
  ['{kind: run_budget}', 'sets no budget'],
  ['{kind: run_budget, arg: sum}', 'together'],
  ['{kind: monetary_limit, arg: sum, max_total: -1}', 'must not be negative'],
  ['{kind: per_tool_budget, max_calls: {send: 0}}', 'send'],
  ['{kind: argument_pattern, regex: "(a"}', 'not a valid regex'],
  ['{kind: domain_allow_list, domains: ["*.example.com"]}', 'covers its subdomains'],
  ['{kind: canary, tools: ["get_*"]}', 'exact name'],
  ['{kind: canary, tools: [a], enforcement: warn_only}', 'needs at least'],
  ['{kind: skill_script, arg: script, scripts: [a]}', 'tools'],
  ['{kind: rewrite}', 'needs `set` or `remove`'],
])('%s is refused at load', async (guard, cause) => {
  await expect(guardedBy(guard)).rejects.toThrow(cause);
});
