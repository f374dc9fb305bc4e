/** Paths, recipients, hosts and URLs, all as text: nothing here opens a file or a socket. */
import { BlockList } from 'node:net';
import { domainToASCII } from 'node:url';
import fc from 'fast-check';
import { expect } from 'vitest';
import { admitUrl, EgressError, isPublicAddress, rulesOf } from '../../src/egress/rules.js';
import { linksIn, webAddressOf } from '../../src/guards/provenance/links.js';
import { compilePolicy } from '../../src/policy/policy.js';
import { configFrom } from '../policy/config-from.js';
import { decideCall } from '../policy/verdict-for.js';
import { fuzz } from './fuzz.js';
import { mutated, textOf } from './texts.js';

const policy = compilePolicy(
  configFrom(`tool_gate:
  guards: [{kind: domain_allow_list, tools: [fetch], domains: [acme.test]}]
  tools:
    - {name: fetch}
    - {name: read, args: {value: {path: {under: [/srv/app], deny: [.env]}}}}
    - {name: mail, args: {value: {recipients: {domains: [acme.test]}}}}`),
);
const allows = (tool, value) =>
  decideCall(policy, { tool, args: new Map([['value', value]]), cwd: '/srv/app' }).decision === 'allow';
const isOurs = (host) => /(?:^|\.)acme\.test\.?$/.test(host);

const segments = fc.array(
  fc.constantFrom('', '.', '..', '..', '...', 'srv', 'app', 'apps', 'App', '.env', '.ENV', 'a'),
  { maxLength: 7 },
);

fuzz(
  'a path is allowed just when a walk of it ends inside the folder and outside what is denied',
  fc.tuple(fc.constantFrom('./', '/srv/', '/srv/app/'), segments),
  ([start, steps]) => {
    const text = start + steps.join('/');
    const walked = text.startsWith('/') ? [] : ['srv', 'app'];
    for (const step of text.split('/')) {
      if (step === '..') walked.pop();
      else if (step !== '' && step !== '.') walked.push(step);
    }
    const isInside = walked[0] === 'srv' && walked[1] === 'app';
    expect(allows('read', text)).toBe(isInside && !walked.some((step) => step.toLowerCase() === '.env'));
  },
);

fuzz(
  'a path that a tool could read another way is never allowed',
  textOf([...'a./\\~ \0\n', '$HOME/', 'C:', 'file:'], 5),
  (text) => {
    if (allows('read', text)) expect(text).not.toMatch(/^(?:~|\$HOME|C:|file:|\/| )|[\\\0\n]| $/);
  },
);

const mailbox = fc.constantFrom(
  'a@acme.test',
  'A <a@sub.ACME.test>',
  '"b, c" <b@acme.test>',
  'a@acme.test (c)',
  'x@other.test',
);
const MAIL_PIECES = [...'"\\()<>,;:@%!. \n＠，', 'x@other.test', '<x@other.test>', '.other.test'];

fuzz(
  'outside its quotes and comments, an allowed recipient list names only the listed domain',
  mutated(
    fc.array(mailbox, { minLength: 1, maxLength: 3 }).map((list) => list.join(', ')),
    MAIL_PIECES,
  ),
  (text) => {
    if (!allows('mail', text)) return;
    const bare = text.replace(/"(?:[^"\\]|\\.)*"|\([^()]*\)/g, ' ');
    const domains = Array.from(bare.matchAll(/@ *([^\s,<>]*)/g), ([, domain]) => domainToASCII(domain));
    expect(domains).not.toEqual([]);
    expect(domains.filter((domain) => !isOurs(domain))).toEqual([]);
  },
);

const URL_PIECES = [
  ...'/\\@:#?.-_"\'<>[] \t\n。\u00ad',
  '%2e',
  '%2f',
  '%40',
  'other.test',
  '@other.test',
  'acme.test',
  ':443',
];
const urls = mutated(
  fc.constantFrom(
    'https://acme.test/a',
    'http://a.acme.test',
    'https://other.test/',
    '//acme.test',
    '//other.test',
    'https://acme.test@other.test',
  ),
  URL_PIECES,
);

fuzz(
  'a URL that the domain guard allows leads a browser to the listed domain',
  urls,
  (text) => {
    const url = URL.parse(text, 'https://acme.test');
    if (url?.protocol.match(/^https?:$/) && allows('fetch', text)) expect(url.hostname).toSatisfy(isOurs);
  },
  { share: 2 },
);

fuzz(
  'provenance reads the host of a URL as a browser does, and finds a link to another host',
  urls,
  (text) => {
    const url = /^https?:\/\//.test(text) && URL.parse(text);
    const [address, links] = [webAddressOf(text), linksIn(`see ${text} now`)];
    if (!url) return;
    if (address && /\w$/.test(text))
      expect(address.host.replace(/:\d+$/, '')).toBe(url.hostname.replace(/\.$/, ''));
    if (!/\s/.test(text)) expect(links).not.toEqual([]);
  },
);

const rules = rulesOf({ allow: ['acme.test'] });

fuzz('egress admits only the listed domain, on its usual port and with no credentials', urls, (text) => {
  let url: URL;
  try {
    url = admitUrl(rules, text, new URL('http://acme.test'));
  } catch (error) {
    return expect(error).toBeInstanceOf(EgressError);
  }
  expect(url.href).toMatch(/^https?:\/\/(?:[^/@:]*\.)?acme\.test\.?\//);
});

const PRIVATE = [
  '0.0.0.0/8',
  '10.0.0.0/8',
  '100.64.0.0/10',
  '127.0.0.0/8',
  '169.254.0.0/16',
  '172.16.0.0/12',
  '192.168.0.0/16',
  '224.0.0.0/3',
];
const blocked = new BlockList();
for (const [network, bits] of PRIVATE.map((range) => range.split('/')))
  blocked.addSubnet(network, Number(bits));
const nearPrivate = fc
  .tuple(fc.constantFrom(...PRIVATE), fc.nat(255), fc.nat(255))
  .map(([range, ...rest]) => `${range.split('.', 2).join('.')}.${rest.join('.')}`);

fuzz(
  'a private address is not public in any wrapping',
  fc.tuple(
    fc.oneof(fc.ipV4(), nearPrivate),
    fc.constantFrom('', '::', '::ffff:', '0:0:0:0:0:FFFF:', '64:ff9b::'),
  ),
  ([address, wrapping]) => expect(isPublicAddress(wrapping + address) && blocked.check(address)).toBe(false),
);
