import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { buildContracts, contract } from '../../src/guards/contracts/builder.js';
import { loadConfig, parseConfig } from '../../src/policy/config/load.js';
import { compilePolicy, policyHashFor } from '../../src/policy/policy.js';
import { tempFolder } from '../harness/cli.js';

const CONFIG = 'tool_gate:\n  contracts: c.json\n  tools: [{name: mail}, {name: job}, {name: vault}]\n';
const PII = '{"kind":"piiScan","argument":"a"}';
const fileOf = (contracts) => `{"schema":"gatekeeper.contract/1","contracts":[${contracts}]}`;
const withPredicates = (predicates) => fileOf(`{"tool":"mail","predicates":[${predicates}]}`);
const folderWith = (file) => tempFolder({ 'sallyport.yaml': CONFIG, 'c.json': file });
const load = (folder) => loadConfig(join(folder, 'sallyport.yaml')).config;
const FIRST = '$.contracts[0].predicates[0]';

test('what the builder makes loads from beside the config, with a BOM and CRLF', () => {
  const document = buildContracts(
    contract<{ to: string; cc?: string; text: string }>('mail')
      .recipientDomainAllowList('cc', ['example.com'], { optional: true })
      .maxDistinctValues('to', 3)
      .piiScan('text')
      .deniedKeywords('text', ['payroll'])
      .forbiddenIfPrecededBy(['vault']),
    contract('job').shellMetacharDeny('line', 'Cmd').pathContainment('dir', ['/srv'], { basePath: '/srv' }),
  );
  const config = load(folderWith(`\ufeff${JSON.stringify(document, null, 2).replaceAll('\n', '\r\n')}`));
  expect(config.tool_gate.contracts).toEqual(document.contracts);
  expect(new Set(compilePolicy(config).guards.calls.map(({ rule }) => rule)).size).toBe(7);
});

test('a builder is immutable, and refuses what a file could not hold', () => {
  const base = contract('mail').piiScan('a');
  expect(() => buildContracts(base.maxDistinctValues('a', 0))).toThrow('predicates[1].max');
  expect(buildContracts(base).contracts[0].predicates).toHaveLength(1);
});

test.each([
  ['invalid_json at $.contracts[0].predicates[1]: JSON allows no trailing comma', withPredicates(`${PII},`)],
  ['invalid_json at $: JSON has no comments', `// note\n${withPredicates(PII)}`],
  [`duplicate_property at ${FIRST}.kind`, withPredicates('{"kind":"piiScan","kind":"hunter2"}')],
  ['unsupported_schema at $.schema', '{"schema":"hunter2","rules":[]}'],
  ['unknown_property at $.$schema', withPredicates(PII).replace('{', '{"$schema":"hunter2",')],
  [`missing_property at ${FIRST}.argument`, withPredicates('{"kind":"piiScan"}')],
  [`missing_property at ${FIRST}.kind`, withPredicates('{"argument":"a"}')],
  [`property_type at ${FIRST}.argument`, withPredicates('{"kind":"piiScan","argument":["hunter2"]}')],
  [`unknown_predicate_kind at ${FIRST}.kind`, withPredicates('{"kind":"PiiScan","argument":"a"}')],
  [`invalid_value at ${FIRST}.max`, withPredicates('{"kind":"maxDistinctValues","argument":"a","max":1.0}')],
  [`length_limit at ${FIRST}.argument`, withPredicates(PII.replace('"a"', `"${'a'.repeat(257)}"`))],
  ['duplicate_predicate at $.contracts[0].predicates[1]', withPredicates([PII, PII])],
  ['count_limit at $.contracts[0].predicates', withPredicates(Array(65).fill(PII))],
  [
    'duplicate_tool at $.contracts[1].tool',
    fileOf(['mail', ' MAIL '].map((tool) => `{"tool":"${tool}","predicates":[${PII}]}`)),
  ],
  ['payload_too_large at $', withPredicates(PII) + ' '.repeat(1024 * 1024)],
])('a file is refused whole, with no value: %s', (message, file) => {
  const loading = () => load(folderWith(file));
  expect(loading).toThrow(`sallyport.yaml:2:3 contracts file c.json: ${message}`);
  expect(loading).not.toThrow('hunter2');
});

test('an edit to the file changes the policy hash of its tool alone', () => {
  const folder = folderWith(withPredicates(PII));
  const hashes = () => ['mail', 'job'].map((tool) => policyHashFor(compilePolicy(load(folder)), tool));
  const [mail, job] = hashes();
  writeFileSync(join(folder, 'c.json'), withPredicates(PII.replace('"a"', '"b"')));
  expect(hashes()).toEqual([expect.not.stringContaining(mail), job]);
});

test('an inline list reads as YAML is typed, and has its errors at their line', () => {
  const inline = (predicate) => () =>
    parseConfig(
      `tool_gate:\n  contracts:\n    - tool: t\n      predicates:\n        - ${predicate}\n  tools: [{name: t}]`,
    ).config;
  expect(inline('{kind: maxdistinctvalues, argument: a, max: "3"}')().tool_gate.contracts).toEqual([
    { tool: 't', predicates: [{ kind: 'maxDistinctValues', argument: 'a', max: 3 }] },
  ]);
  expect(inline('{kind: piiScan, argument: a, optinal: true}')).toThrow(/:5:\d+ unknown key.*`optional`/s);
  expect(inline('{kind: piScan, argument: a}')).toThrow(/:5:\d+ .*must be one of/);
  expect(inline('{kind: pathContainment, argument: a, allowedRoots: [srv]}')).toThrow(/:5:\d+ .*absolute/);
});
