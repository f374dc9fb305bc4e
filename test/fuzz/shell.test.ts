import { afterAll, expect, test } from 'vitest';
import { decideCall, policyFrom } from '../policy/verdict-for.js';
import { stubbedBash } from './bash.js';
import { fuzz } from './fuzz.js';
import { lines } from './shell-lines.js';

const ALLOW = 'ok, echo, printf, test, "[", cd, eval, command, builtin, exec, trap';
const policy = policyFrom(`- {name: t, args: {command: {shell: {allow: [${ALLOW}]}}}}`);
const isAllowed = (line) =>
  decideCall(policy, { tool: 't', args: new Map([['command', line]]) }).decision === 'allow';

const bash = stubbedBash(['ok', 'no']);
afterAll(bash.remove);

test('the oracle sees stubs, missing programs, background jobs and written files', () => {
  const { ran, written } = bash.run('ok > out; gone; ok "$(no)" &');
  expect({ ran, written }).toEqual({ ran: ['ok', 'missing gone', 'no', 'ok'], written: ['out'] });
  expect(isAllowed("ok '$(no)' | ok")).toBe(true);
});

fuzz(
  'for a line that is allowed, Bash runs only allowed programs and writes no file',
  lines,
  (line) => {
    if (!isAllowed(line)) return;
    const { ran, written } = bash.run(line);
    expect([...ran.filter((name) => name !== 'ok'), ...written]).toEqual([]);
  },
  { share: 2 },
);
