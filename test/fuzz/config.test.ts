import fc from 'fast-check';
import { expect } from 'vitest';
import { parse } from 'yaml';
import { parseStrictYaml } from '../../src/guards/text/strict-yaml.js';
import { reviewConfig } from '../../src/policy/config/load.js';
import { compilePolicy } from '../../src/policy/policy.js';
import { BILLING, STARTER } from '../../src/setup/presets.js';
import { toPlain } from '../../src/wire/json.js';
import { decideCall } from '../policy/verdict-for.js';
import { fuzz } from './fuzz.js';
import { mutated, textOf } from './texts.js';

const BROAD = `timeouts: {operator_approval: 1h}
tool_gate:
  repeat_window: 5m
  guards:
    - {kind: argument_pattern, tools: [run], regex: drop}
    - {kind: rewrite, tools: [run], remove: [bcc], set: {/options/track: false}}
    - {kind: run_budget, max_calls: 5, arg: /lines/*/amount, max_total: 500}
    - {kind: domain_allow_list, domains: [acme.test], host_args: [server]}
  contracts:
    - {tool: run, predicates: [{kind: pathContainment, argument: dir, allowedRoots: [/srv]}]}
  tools:
    - name: run
      schema: {type: object, properties: {dir: {type: string, pattern: "^/"}}}
      args:
        command: &command {shell: {allow: [ls], deny: [rm -rf]}}
        dir: {path: {under: [/srv], deny: ["*.pem"]}, regex: a+}
    - {match: "mcp_*", args: {script: {<<: *command, optional: true}}}`;
const YAML_PIECES = [
  ...':-?[]{},#&*!|>\'"%@~\\ \t\n\r\ufeff',
  ': ',
  '- ',
  '? ',
  '<<: ',
  '&a ',
  '*a ',
  '---\n',
  '!!set ',
  '!!omap ',
  '!!binary ',
];
const ODD_VALUES = [
  null,
  true,
  -1,
  0,
  0.5,
  1e21,
  '',
  ' ',
  '*',
  '[',
  '(',
  '\\',
  '/',
  '/~',
  '1e999',
  '0s',
  '__proto__',
  'constructor',
  [],
  [null],
  [[]],
  {},
  { a: null },
];

/** The config with one value, at any depth, replaced. */
function withValue(text, pick, replacement) {
  const slotsIn = (parent) =>
    Object.entries(parent).flatMap(([key, child]) => [
      { parent, key },
      ...(child && typeof child === 'object' ? slotsIn(child) : []),
    ]);
  const config = parse(text, { merge: true });
  const slots = slotsIn(config);
  const { parent, key } = slots[pick % slots.length];
  parent[key] = replacement;
  return JSON.stringify(config);
}

function loadsOrExplains(text) {
  const { config, problems } = reviewConfig(text);
  const errors = problems.filter(({ level }) => level === 'error');
  expect(errors.length === 0).toBe(config !== undefined);
  for (const { line, column, message } of errors)
    expect(line >= 1 && column >= 1 && message !== '').toBe(true);
  if (!config) return;
  const policy = compilePolicy(config);
  const verdictOn = (tool) => decideCall(policy, { tool, args: null });
  for (const { key } of policy.rules) verdictOn(key);
  expect(verdictOn('un/listed').decision).toBe('deny');
}

const configs = fc.constantFrom(BROAD, STARTER, BILLING).map((text) => text.replace(/(?:^| +)# .*/gm, ''));

fuzz(
  'a config with typing errors gives a policy or an error with its place',
  mutated(configs, YAML_PIECES),
  loadsOrExplains,
  { share: 0.05 },
);

fuzz(
  'a config with an odd value gives a policy or an error with its place',
  fc
    .tuple(configs, fc.noBias(fc.nat()), fc.constantFrom(...ODD_VALUES))
    .map((choice) => withValue(...choice)),
  loadsOrExplains,
  { share: 0.05 },
);

const jumbles = textOf([...YAML_PIECES, 'a', 'a', 'b: ', 'tool_gate: '], 8);

fuzz('a jumble of YAML gives a policy or an error with its place', jumbles, loadsOrExplains);

fuzz(
  'YAML of any depth is read or refused',
  fc.tuple(textOf(['[', '{', '- ', '? ', '[a: ', '{a: ', '&a '], 3), fc.integer({ min: 1, max: 8000 })),
  ([opening, depth]) => {
    parseStrictYaml(opening.repeat(depth));
    loadsOrExplains(opening.repeat(depth));
  },
  { share: 0.01 },
);

fuzz('YAML in a result is left unread, or read as the library reads it', jumbles, (text) => {
  const json = parseStrictYaml(text);
  // Tags give other types, and a backslash may be an escape of Python's.
  if (json === undefined || /[!\\]/.test(text)) return;
  expect(toPlain(json)).toEqual(parse(text, { schema: 'failsafe', logLevel: 'error' }));
});
