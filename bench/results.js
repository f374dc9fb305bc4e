/** How often the scanning guards object to ordinary files, and how fast they read ordinary and hostile text. */
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { MASK } from '../dist/guards/result/secret-shapes.js';
import { parseConfig } from '../dist/policy/config/load.js';
import { compileGuards } from '../dist/policy/guards/guard-set.js';
import { admitResult, readResult } from '../dist/policy/guards/results.js';

const WARM_UP_COUNT = 2000;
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
  'chained names': 'password=',
  'passwords in code': 'password: user.name1,\n',
  'passwords to mask': 'password: abc123def\n',
  'open elements': '<password>',
  'open URLs': '://a:',
  commands: 'mysql -u -p curl ',
  retractions: 'please disregard the above ',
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
  const reading = readResult(guards, { actionId: 'a', tool: 'read', content, isError: false });
  const admission = admitResult(guards, reading, () => undefined);
  const { user, system } = process.cpuUsage(before);
  return { ...admission, seconds: (user + system) / 1e6 };
}

function ordinaryFiles() {
  return readdirSync('node_modules', { recursive: true })
    .filter((name) => /\.(mdx?|html|json|ya?ml|[cm]?[jt]s)$/.test(name))
    .sort()
    .map((name) => join('node_modules', name))
    .filter((path) => statSync(path).isFile() && statSync(path).size <= 1e6);
}

/** The original text around the first mask of each line, so that a reader can judge the mask. */
function maskedPlaces(text, shown) {
  const lines = text.split('\n');
  return shown.split('\n').flatMap((line, index) => {
    const at = line.indexOf(MASK);
    return at < 0 ? [] : JSON.stringify(lines[index]?.slice(Math.max(0, at - 40), at + 40).trim());
  });
}

function hostileText(unit, byteCount) {
  const text = unit.repeat(byteCount / Buffer.byteLength(unit));
  return unit.endsWith(',') ? `[${text}0]` : text;
}

const paths = ordinaryFiles();
// A server runs compiled code, so compiling is left out of the measurement.
for (const path of paths.slice(0, WARM_UP_COUNT)) admit(readFileSync(path, 'utf8'));

const emptyRow = () => ({ files: 0, masked: 0, 'masked lines': 0, withheld: 0, MB: 0, seconds: 0 });
const rows = { 'all files': emptyRow(), READMEs: emptyRow() };
for (const path of paths) {
  const text = readFileSync(path, 'utf8');
  const { verdict, content, findings, seconds } = admit(text);
  const places = verdict === 'redact' ? maskedPlaces(text, JSON.parse(content)) : [];
  for (const row of /readme[^/]*$/i.test(path) ? Object.values(rows) : [rows['all files']]) {
    row.files += 1;
    row.masked += Number(verdict === 'redact');
    row['masked lines'] += places.length;
    row.withheld += Number(verdict === 'block');
    row.MB += Buffer.byteLength(text) / 1e6;
    row.seconds += seconds;
  }
  if (verdict === 'block') console.log(`withheld ${path}: ${findings.at(-1).reason}`);
  for (const place of new Set(places)) console.log(`masked ${path}: ${place}`);
}
for (const row of Object.values(rows)) {
  row.MB = Number(row.MB.toFixed(1));
  row.seconds = Number(row.seconds.toFixed(2));
}
console.table(rows);

console.log('Hostile text, CPU seconds at 1, 4 and 16 MiB');
for (const [name, unit] of Object.entries(HOSTILE)) {
  const runs = [1, 4, 16].map((size) => admit(hostileText(unit, size * MIB)));
  const times = runs.map(({ seconds }) => seconds.toFixed(2).padStart(7)).join('');
  console.log(name.padEnd(18), times, runs.at(-1).findings.at(-1)?.reason ?? '');
}
