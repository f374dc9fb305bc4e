import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sallyport, start, tempFolder } from '../harness/cli.js';
import { startGate } from '../harness/gate.js';
import { allowed, CONFIG, FIVE, ledgerOf, rowsIn } from './ledger.js';

test("a running gate's receipts can be filtered, and shown by either id", async () => {
  const gate = await startGate({ tools: '- name: refund\n- name: lookup' });
  const reported = await gate.ask({ tool: 'refund', agent: 'billing' });
  await gate.consume(reported);
  await gate.complete(reported);
  const silent = await gate.ask({ tool: 'lookup' });
  await gate.consume(silent);
  const read = async (words: string) =>
    JSON.parse((await sallyport(['receipts', ...words.split(' '), '--json'], { cwd: gate.folder })).stdout);
  const sequences = async (words: string) =>
    (await read(words)).map((row: { sequence: number }) => row.sequence);

  const expected = {
    'list --unreported': [5],
    'list --tool refund --limit 2': [3, 2],
    'list --agent billing --since 2026-09-17': [3, 2, 1],
    'list --since 2026-09-17T14:00:01Z': [],
    'list --pipeline other': [],
    [`list --pipeline tool-gate --action ${silent.action_id}`]: [5, 4],
    [`show ${reported.action_id}`]: [1, 2, 3],
  };
  expect(await Promise.all(Object.keys(expected).map(sequences))).toEqual(Object.values(expected));
  const [newest] = await read('list');
  expect(newest).toMatchObject({ step: 'lookup', decision: 'consume', verification: 'ok' });
  expect(await read(`show ${newest.receipt_id}`)).toEqual(newest);
  expect((await sallyport(['receipts', 'show', 'nothing'], { cwd: gate.folder })).code).toBe(1);
});

test('an export has every row, in a private file, and a reader may leave early', async () => {
  const ledger = await ledgerOf(Array.from({ length: 3000 }, (_, index) => allowed(`a${index}`)));
  ledger.write('all.jsonl', 'older');
  await ledger.run('export --out all.jsonl');
  expect(statSync(join(ledger.cwd, 'all.jsonl')).mode & 0o777).toBe(0o600);
  expect((await ledger.run('verify all.jsonl')).stdout).toContain('OK  3000 receipts');
  expect(rowsIn((await ledger.run('export --limit 2')).stdout).map((row) => row.sequence)).toEqual([
    2999, 3000,
  ]);

  const { child, ended } = start(['receipts', 'export'], { cwd: ledger.cwd });
  child.stdout.once('data', () => child.stdout.destroy());
  expect(await ended).toMatchObject({ code: 0, stderr: '' });
});

test('--out never overwrites the store', async () => {
  const ledger = await ledgerOf(FIVE);
  expect((await ledger.run('export --out state.db')).code).toBe(2);
  expect((await ledger.run('verify')).stdout).toContain('OK  5 receipts');
});

test("an agent's text cannot forge a line", async () => {
  const ledger = await ledgerOf([allowed('a', { tool: 'x\n\u202e' })]);
  expect((await ledger.run('list')).stdout).toMatch(/^.* x\\n\\u202e .*\n$/);
});

test('with no store, nothing is created', async () => {
  const cwd = tempFolder({ 'sallyport.yaml': CONFIG });
  const { code, stderr } = await sallyport(['receipts', 'list'], { cwd });
  expect([code, stderr, readdirSync(cwd)]).toEqual([
    1,
    expect.stringContaining('no store'),
    ['sallyport.yaml'],
  ]);
});
