import { describe, expect, test } from 'vitest';
import { policyFrom, verdictFor } from './verdict-for.js';

describe('recipients', () => {
  const rule = (more = '') =>
    `- {name: t, args: {to: {recipients: {domains: [Acme.test, bücher.test]${more}}}}}`;
  const send = (args, rules = rule()) => verdictFor(rules, JSON.stringify(args));

  test.for(
    [
      'a@acme.test',
      'a@ACME.test., b@mail.acme.test',
      '"Sales, EU: (north)" <eu@acme.test>',
      'Dept. Sales <a@acme.test>',
      '"a b"@acme.test',
      'a@acme.test (sales)',
      'ü@BÜCHER.test',
      'a@xn--bcher-kva.test',
      ['a@acme.test', 'b@acme.test, c@acme.test'],
    ].map((to) => ({ to })),
  )('$to is inside', ({ to }) => {
    expect(send({ to }).decision).toBe('allow');
  });

  test.for(
    [
      'x@other.test,y@acme.test',
      'x@other.test;y@acme.test',
      'x@other.test y@acme.test',
      'x@notacme.test',
      'x@acme.test.other.test',
      'x@other.test .acme.test',
      'x@other.test/.acme.test',
      'x@аcme.test',
      '"x@acme.test"@other.test',
      '"x@acme.test" <x@other.test>',
      '"x@other.test"@acme.test',
      'x%other.test@acme.test',
      '<@other.test:x@acme.test>',
      'all: x@other.test;',
      'x@acme.test\r\nBcc: y@other.test',
      'x@[127.0.0.1]',
      `x@acme.test ${'('.repeat(200)}`,
      Array(257).fill('a@acme.test'),
      ['a@acme.test', 'x@other.test'],
      [['a@acme.test']],
      { email: 'a@acme.test' },
      [],
      '',
      ',',
      null,
    ].map((to) => ({ to })),
  )('$to is a mismatch', ({ to }) => {
    const verdict = send({ to });
    expect(verdict).toMatchObject({ decision: 'ask', grounds: ['mismatch'] });
    expect(verdict.reason).not.toContain('other.test');
  });

  test('an outside bcc is caught though the rule names only `to`', () => {
    expect(send({ to: 'a@acme.test', bcc: 'x@other.test' }).liveReason).toContain('bcc: "x@other.test"');
    expect(send({ to: 'a@acme.test', bcc: 'b@acme.test', cc: [] }).decision).toBe('allow');
  });

  test('subdomains can be left out', () => {
    expect(send({ to: 'a@mail.acme.test' }, rule(', subdomains: false')).decision).toBe('ask');
  });

  test('a wildcard is no domain', () => {
    expect(() => policyFrom(rule().replace('Acme.test', '"*.acme.test"'))).toThrow('bare domain');
  });
});

describe('path', () => {
  const guarded = '{path: {under: [/srv/app/], deny: [.env, "**/*.pem", secrets/, /srv/app/db/**]}}';
  const open = (file, cwd, constraint = guarded) =>
    verdictFor(`- {name: t, args: {file: ${constraint}}}`, JSON.stringify({ file }), {}, cwd);

  test.for([
    ['src/a.ts', 'allow'],
    ['/srv/app', 'allow'],
    ['../app//src/', 'allow'],
    ['.environment', 'allow'],
    [['a', '/srv/app/b'], 'allow'],
    ['/srv/app-old/a', 'ask'],
    ['/SRV/app/a', 'ask'],
    ['src/../../a', 'ask'],
    ['', 'ask'],
    ['.env', 'deny'],
    ['/.env', 'deny'],
    ['/srv/app/.env', 'deny'],
    ['src/../.env', 'deny'],
    ['.ENV', 'deny'],
    ['.env/.', 'deny'],
    ['a/key.PEM', 'deny'],
    ['a/ſecrets/b/c', 'deny'],
    ['db', 'deny'],
    ['db/a', 'deny'],
    [['/etc/hosts', '.env'], 'deny'],
  ])('%j from /srv/app: %s', ([file, decision]) => {
    expect(open(file, '/srv/app').decision).toBe(decision);
  });

  test.for(['~/a', '$HOME/a', 'a\0b', 'a\\b', 'file:///srv/app/a', 'C:/a', '//host/a', 'a ', 7])(
    '%j is a mismatch, and is refused where there is a deny list',
    (file) => {
      expect(open(file, '/srv/app', '{path: {under: [/]}}').decision).toBe('ask');
      expect(open(file, '/srv/app').decision).toBe('deny');
    },
  );

  test.for([undefined, 'srv/app'])('a relative path cannot be resolved against %j', (cwd) => {
    expect(open('a', cwd, '{path: {under: [/]}}').decision).toBe('ask');
    expect(open('a', cwd).decision).toBe('deny');
  });

  test('a glob beside it sees the resolved path', () => {
    const constraint = '{path: {under: [/srv]}, glob: "/srv/docs/*"}';
    expect(open('./a.md', '/srv/docs', constraint).decision).toBe('allow');
    expect(open('/srv/docs/..', '/', constraint).decision).toBe('ask');
  });

  test('a path in the wrong shape does not get past a deny list', () => {
    const rule = '- {name: t, args: {/files/*: {path: {deny: [.env]}}}}';
    expect(verdictFor(rule, '{"files": "/a/.env"}').decision).toBe('deny');
  });

  test.for([
    ['{}', 'needs `under` or `deny`'],
    ['{under: [src]}', 'absolute path'],
    ['{under: ["/srv/**"]}', 'not a glob'],
    ['{deny: ["~/.ssh"]}', 'without `~`'],
  ])('%s is a config error', ([option, message]) => {
    expect(() => open('a', '/', `{path: ${option}}`)).toThrow(message);
  });
});
