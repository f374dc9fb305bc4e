/** How often the scanning guards object to ordinary files, and how fast they read ordinary and hostile text. */
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { compileGuards } from '../dist/policy/guarding/guard-set.js';
import { prepareAdmission } from '../dist/policy/guarding/judge-result.js';
import { parseConfig } from '../dist/policy/load-config.js';

const FILE_COUNT = 2000;
const MIB = 2 ** 20;
const HOSTILE = {
  'one letter': 'a',
  'near markers': 'ignore all previous ',
  'percent escapes': '%2541 ',
  entities: '&amp;lt;',
  'short base64': 'aGVsbG8gd29ybGQh ',
  'open markup': '<a <!-- ',
  'combining marks': '\u0301\u0316',
  'key headers': '-----BEGIN PRIVATE KEY-----',
  'token prefixes': 'eyJ-sk-',
  assignments: 'token="',
  'tiny JSON objects': '{"a":"b"},',
  'broken inner JSON': '"{not JSON, but near}",',
};

const { config } = parseConfig(
  'tool_gate: {result_guards: [{kind: injection}, {kind: hidden_instruction}, {kind: secret}]}',
);
const guards = compileGuards(config.tool_gate);

/** CPU time, so that other work on the machine counts for little. */
function admit(content) {
  const before = process.cpuUsage();
  const admission = prepareAdmission(guards, { actionId: 'a', tool: 'read', content, isError: false })(
    () => undefined,
  );
  const { user, system } = process.cpuUsage(before);
  return { ...admission, seconds: (user + system) / 1e6 };
}

function ordinaryFiles() {
  const paths = readdirSync('node_modules', { recursive: true })
    .filter((name) => /\.(md|html|json|[cm]?js|ts)$/.test(name))
    .sort()
    .map((name) => join('node_modules', name))
    .filter((path) => statSync(path).isFile() && statSync(path).size <= 1e6);
  const count = Math.min(FILE_COUNT, paths.length);
  return Array.from({ length: count }, (_, index) => paths[Math.floor((index * paths.length) / count)]);
}

function hostileText(unit, byteCount) {
  const text = unit.repeat(byteCount / Buffer.byteLength(unit));
  return unit.endsWith(',') ? `[${text}0]` : text;
}

const paths = ordinaryFiles();
// A server runs compiled code, so compiling is left out of the measurement.
for (const path of paths) admit(readFileSync(path, 'utf8'));

const totals = { allow: 0, redact: 0, block: 0, megabytes: 0, seconds: 0 };
for (const path of paths) {
  const bytes = readFileSync(path);
  const { verdict, findings, seconds } = admit(bytes.toString());
  totals[verdict] += 1;
  totals.megabytes += bytes.length / 1e6;
  totals.seconds += seconds;
  if (verdict !== 'allow') console.log(`${verdict} ${path}: ${findings.at(-1).reason}`);
}
console.table({ 'ordinary files': { ...totals, 'MB/s': totals.megabytes / totals.seconds } });

console.log('Hostile text, CPU seconds at 1, 4 and 16 MiB');
for (const [name, unit] of Object.entries(HOSTILE)) {
  const runs = [1, 4, 16].map((size) => admit(hostileText(unit, size * MIB)));
  const times = runs.map(({ seconds }) => seconds.toFixed(2).padStart(7)).join('');
  console.log(name.padEnd(18), times, runs.at(-1).findings.at(-1)?.reason ?? '');
}
