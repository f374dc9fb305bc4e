import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { isNarrowCommand, isNarrowDomain, isNarrowFolder } from '../../src/cli/suggest/catch-alls.js';
import { sallyport } from '../harness/cli.js';
import { startGate } from '../harness/gate.js';
import { act, justNow, KEEP } from './past.js';

const suggest = (gate, ...flags) =>
  sallyport(['suggest', '--min-approvals', '3', ...flags], { cwd: gate.folder });

test.each([
  ['LF', (text) => text],
  ['a BOM and CRLF', (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`],
])('the diff applies to a file with %s, keeps its layout, and saves what it says', async (_, saved) => {
  const tools = `
    - name: refund   # money
      args:
        amount: {review_above: 100,   max: 5000} # euros
    - {name: mail, args: {to: {recipients: {domains: [acme.test]}}}}
    - name: Bash
      args:
        command:
          shell:
            allow:
              - ls # harmless
            deny: [rm]
    - {name: write, args: {file: {path: {under: [/srv/app]}}}}
    - {name: tag, args: {label: {one_of: [a]}}}
    - name: credit
      require_approval: true # for now`;
  const gate = await startGate({ tools, config: KEEP }, justNow());
  const label = '"], any: true} # *a';
  for (const n of [1, 2, 3]) {
    await act(gate, 'refund', { amount: 100 + n * 10 }, 'approve');
    for (const domain of ['books.test', 'gmail.com'])
      await act(gate, 'mail', { to: `p${n}@${domain}` }, 'approve');
    for (const command of [`npm test t${n}`, `python3 -c 'print(${n})'`])
      await act(gate, 'Bash', { command }, 'approve');
    for (const file of [`/srv/docs/api/${n}.md`, `/top${n}`]) await act(gate, 'write', { file }, 'approve');
    await act(gate, 'tag', { label }, 'approve');
    await act(gate, 'credit', { amount: n * 10, currency: 'EUR', note: `n${n}` }, 'approve');
  }
  await act(gate, 'refund', { amount: 140 }, 'deny');
  await act(gate, 'refund', { amount: 150 }, 'approve');
  const plain = readFileSync(gate.configPath, 'utf8');
  writeFileSync(gate.configPath, saved(plain));

  const { stdout } = await suggest(gate);
  expect(stdout).toContain('Together they save 18 of 29 prompts');
  expect(readFileSync(gate.configPath, 'utf8')).toBe(saved(plain));
  execFileSync('git', ['apply'], { cwd: gate.folder, input: stdout, stdio: 'pipe' });
  const constraints = [
    'args:',
    '  amount: {min: 0, max: 30}',
    '  currency: {one_of: ["EUR"]}',
    '  note: {any: true}',
    'other_args: "deny"',
  ];
  const expected = plain
    .replace('review_above: 100', 'review_above: 130')
    .replace('[acme.test]', '[acme.test, "books.test"]')
    .replace(/( +)- ls # harmless/, '$&\n$1- "npm test"')
    .replace('[/srv/app]', '[/srv/app, "/srv/docs/api"]')
    .replace('[a]', `[a, ${JSON.stringify(label)}]`)
    .replace('true # for now', ['false # for now', ...constraints].join('\n      '));
  expect(readFileSync(gate.configPath, 'utf8')).toBe(saved(expected));
  const { moved } = JSON.parse(
    (await sallyport(['replay', '--history', '--json'], { cwd: gate.folder })).stdout,
  );
  expect(moved.map(({ human }) => human)).toEqual(Array(18).fill('approved'));
});

test('an edit is withheld when it admits an unanswered call, a refused one jointly, or changes a shared list', async () => {
  const tools = `
    - {name: tag, args: {label: {one_of: [a]}}}
    - {name: pair, args: {x: {one_of: [a]}, y: {one_of: [a]}}}
    - {name: shared, args: {label: {one_of: &labels [a]}}}
    - {name: other, args: {label: {one_of: *labels}}}
    - {name: wire, risk: high, require_approval: true}`;
  const gate = await startGate({ tools, config: KEEP }, justNow());
  for (const n of [1, 2, 3]) {
    for (const tool of ['tag', 'shared', 'wire']) await act(gate, tool, { label: 'b' }, 'approve');
    await act(gate, 'pair', { x: 'b', y: 'a', n }, 'approve');
    await act(gate, 'pair', { x: 'a', y: 'b', n }, 'approve');
  }
  await act(gate, 'tag', { label: 'b' });
  await act(gate, 'pair', { x: 'b', y: 'b' }, 'deny');
  expect(JSON.parse((await suggest(gate, '--json')).stdout)).toMatchObject({
    suggestions: [{ tool: 'pair', change: 'add "b" to one_of of x', prompts_saved: 3, refused_admitted: 0 }],
    withheld: [
      { tool: 'tag', why: expect.stringMatching(/^it would admit 1/) },
      { tool: 'pair', why: expect.stringMatching(/^with the others, it would admit 1/) },
      { tool: 'shared', why: expect.stringContaining('anchor') },
    ],
  });
});

test('catch-alls are told from narrow entries', () => {
  const narrow = ['git fetch', 'npm run lint', 'python -m pytest', 'node scripts/build.js', 'npx tsc'];
  const wide = [
    'git',
    'git -C',
    'npm run',
    '/bin/bash -c',
    'python3.12',
    'python -m',
    'python -m pip',
    'sudo make',
    'uv run python',
    'npx node',
  ];
  expect([...narrow, ...wide].filter((line) => isNarrowCommand(line.split(' ')))).toEqual(narrow);
  expect(['gmail.com', 'yahoo.co.uk', 'co.uk', 'com', 'mail.acme.test'].filter(isNarrowDomain)).toEqual([
    'mail.acme.test',
  ]);
  expect(['/', '/srv', '/etc/ssl', '/home/a', '/home/a/.ssh', '/home/a/app'].filter(isNarrowFolder)).toEqual([
    '/home/a/app',
  ]);
});
