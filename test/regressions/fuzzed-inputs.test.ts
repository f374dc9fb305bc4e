import { expect, test } from 'vitest';
import { canonicalHost, hostsIn } from '../../src/guards/call/domain-allow-list.js';
import { linksIn } from '../../src/guards/provenance/links.js';
import { domainOf } from '../../src/guards/text/mailboxes.js';
import { parseStrictYaml } from '../../src/guards/text/strict-yaml.js';
import { parseDurationMs } from '../../src/wire/duration.js';
import { configFrom } from '../policy/config-from.js';
import { verdictFor } from '../policy/verdict-for.js';

const RULE = '- {name: t, args: {command: {shell: {allow: [cat, echo, test, "[", printf, eval, command]}}}}';
const decisionOn = (command) => verdictFor(RULE, JSON.stringify({ command })).decision;

test.each([
  `cat <<E\n\${x:-'$(no)'}\nE`,
  `echo "\${x:-$'\`no\`'}"`,
  `test {-v,} 'a[$(no)]'`,
  `[ "$(echo -v)" 'a[$(no)]' ]`,
  `echo '-v a[$(no)]'; test $_`,
  `printf -{v,} 'a[$(no)]' 1`,
  `echo "\${x:-\${x?<(no)}}"`,
  'printf %n PATH',
  'command - cat',
  'eval -',
])('%j can run what it does not name, so a human is asked', (command) =>
  expect(decisionOn(command)).toBe('ask'),
);

test.each(['[ -f "$f" ]', '[ "$a" = "$b" ]', '[ $? -eq 0 ]', `printf '%s\\n' $x`, `echo "\${x:-'none'}"`])(
  '%j is still allowed',
  (command) => expect(decisionOn(command)).toBe('allow'),
);

test('old-style arithmetic counts towards the limit on substitutions', () => {
  expect(decisionOn(`echo ${'$['.repeat(300)}`)).toBe('deny');
});

test.each(['[', '- ', '{a: '])(
  'YAML that opens %j thousands of times is refused, and the process lives',
  (opening) => {
    for (const depth of [8000, 32_000]) {
      expect(parseStrictYaml(opening.repeat(depth))).toBeUndefined();
      expect(() => configFrom(opening.repeat(depth))).toThrow(/:1:\d+ nested more than 128 levels/);
    }
  },
);

test.each(['\t//other".test', '/\t/other.test', '//acme.test\n.other.test'])(
  'the link %j has the host that a browser gives it',
  (link) => expect([...hostsIn(link)]).toContain(new URL(link, 'https://acme.test').hostname),
);

test('a host of a million combining marks is answered, and is no domain', () => {
  const name = `a${'\u0301\u0323'.repeat(500_000)}`;
  expect(Array.from(hostsIn(`https://${name}`), canonicalHost)).toContain(undefined);
  expect(domainOf(name)).toBeUndefined();
  expect(linksIn(name)).toEqual([]);
});

test('a long duration with a fraction is exact', () => {
  expect(parseDurationMs('8192.12d')).toBe(707_799_168_000);
});

test.each([
  ['// @ts-check\n// Adds.\nlet a = 1;', []],
  ['// @ts-nocheck\r\n\r\n/** Adds. */', []],
  ['// @ts-check\n.other.test/', ['ts-check.other.test']],
  ['// @ts-check\n@intranet/', ['intranet']],
  ['// @intranet\n// Adds.', ['intranet']],
])('a pragma names no host, and hides none: %j', (code, hosts) => expect([...hostsIn(code)]).toEqual(hosts));
