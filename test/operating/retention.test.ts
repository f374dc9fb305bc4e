import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, test } from 'vitest';
import { sha256 } from '../../src/wire/hash.js';
import { sallyport, start } from '../harness/cli.js';
import { type GateSetup, startGate } from '../harness/gate.js';

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;
const TOOLS = `
  - {name: read}
  - {name: pay, max_calls_per_day: 1, on_mismatch: deny}
  - {name: send, require_approval: true}
`;
const BUDGET = 'guards: [{kind: run_budget, tools: [read], max_calls: 1}]';

async function retainingGate(setup: GateSetup = {}, options = {}) {
  const gate = await startGate({ tools: TOOLS, config: 'state: {retention: 2d}', ...setup }, options);
  const sql = (query: string) => {
    const database = new Database(gate.statePath);
    const statement = database.prepare(query);
    const rows = statement.reader ? statement.pluck().all() : statement.run();
    database.close();
    return rows;
  };
  return {
    gate,
    sql,
    ids: () => sql('SELECT action_id FROM actions ORDER BY id'),
    run: (words: string) => sallyport(words.split(' '), { cwd: gate.folder }),
    execute: async (body) => gate.consume(await gate.ask(body)),
    async prune() {
      for (let pass = await gate.engine.call('prune'); pass; ) pass = await gate.engine.call('prune', pass);
    },
  };
}

test('old actions go with all that hangs on them, and their ids are new again', async () => {
  const { gate, sql, ids, execute, prune } = await retainingGate({ toolGate: BUDGET });
  await execute({ tool: 'pay', action_id: 'old' });
  for (const action_id of ['first', 'joined']) await gate.ask({ tool: 'send', mode: 'async', action_id });
  await Promise.all(Array.from({ length: 120 }, (_, n) => gate.ask({ tool: 'read', run_id: `r${n}` })));
  await gate.runFor(5 * HOUR_MS);
  await gate.runFor(3 * DAY_MS);
  await execute({ tool: 'pay', action_id: 'new' });
  await prune();

  expect(ids()).toEqual(['new']);
  expect(sql('SELECT shelf FROM records ORDER BY shelf')).toEqual([
    'cap-layouts',
    'clock',
    'policy-history',
    'pruned-heads',
    'totals',
  ]);
  expect(sql('SELECT count FROM counters')).toEqual([1, 1, 1, 1]);
  expect((await gate.receipts()).map(({ action_id }) => action_id)).toEqual(['new', 'new']);
  expect(await gate.poll('joined')).toMatchObject({ status: 404 });
  expect(await gate.ask({ tool: 'pay', action_id: 'old' })).toMatchObject({ rule: 'max_calls_per_day' });
  const [server] = (await gate.engine.call('chainReport')).chains;
  expect(server).toMatchObject({ pruned: server.length - 3, verified: server.length });
  expect(server.broken).toBeUndefined();
});

test('the running gate prunes by itself, and by default prunes nothing', async () => {
  const { gate, ids, execute, prune } = await retainingGate({ config: '' });
  await execute({ tool: 'read', action_id: 'old' });
  await gate.runFor(4 * DAY_MS);
  await prune();
  expect(ids()).toEqual(['old']);
  await gate.restart({ config: 'state: {retention: 3d}' });
  await expect.poll(ids).toEqual([]);
  await expect(gate.restart({ config: 'state: {retention: 6m}' })).rejects.toThrow('at least 1d');
});

test('a jump ahead counts once the gate has run for two days, and an action that a wrong clock dated early stays', async () => {
  const { gate, ids, execute, prune } = await retainingGate({ config: 'state: {retention: 5d}' });
  await execute({ tool: 'read', action_id: 'old' });
  await gate.advance(30 * DAY_MS);
  await prune();
  expect(ids()).toEqual(['old']);

  await gate.runFor(2 * DAY_MS);
  await execute({ tool: 'read', action_id: 'young' });
  await gate.advance(-90 * DAY_MS);
  await execute({ tool: 'read', action_id: 'dated-early' });
  await gate.advance(90 * DAY_MS);
  await prune();
  expect(ids()).toEqual(['young', 'dated-early']);
  expect(await gate.store.countActions(gate.now() - HOUR_MS)).toMatchObject([{ count: 1 }]);
});

test('an action that moved lately stays with its receipts, and so do live budgets and stopped runs', async () => {
  const { gate, ids, run, execute, prune } = await retainingGate({ toolGate: BUDGET });
  for (const run_id of ['live', 'held', 'idle']) await execute({ tool: 'read', run_id });
  await gate.engine.call('contain', { kind: 'run', id: 'held', by: 'admin' });
  await gate.runFor(HOUR_MS);
  const slow = await execute({ tool: 'pay', action_id: 'slow' });
  await gate.runFor(3 * DAY_MS);
  await gate.complete(slow);
  await execute({ tool: 'pay', run_id: 'live', action_id: 'recent' });
  await prune();

  expect(ids()).toEqual(['slow', 'recent']);
  expect(JSON.parse((await run('receipts show slow')).stdout)).toHaveLength(3);
  expect(JSON.parse((await run('receipts list --unreported --json')).stdout)).toMatchObject([
    { action_id: 'recent' },
  ]);
  await gate.engine.call('release', { kind: 'run', id: 'held', by: 'admin' });
  const decisions = [];
  for (const run_id of ['live', 'held', 'idle'])
    decisions.push((await gate.ask({ tool: 'read', run_id })).decision);
  expect(decisions).toEqual(['deny', 'deny', 'allow']);
});

test('an open prompt outlasts a shorter retention', async () => {
  const config = 'state: {retention: 1d}\ntimeouts: {operator_approval: 9d}';
  const { gate, prune } = await retainingGate({ config });
  const asked = await gate.ask({ tool: 'send', mode: 'async' });
  await gate.runFor(8 * DAY_MS);
  await prune();
  await gate.approve(asked);
  expect((await gate.consume(asked)).permit).toBe('execute');
});

test('a pruned chain verifies, for an auditor too, and a deletion by hand still shows', async () => {
  const { gate, sql, run, execute, prune } = await retainingGate();
  await execute({ tool: 'read' });
  await run('receipts checkpoint --out old.json');
  await execute({ tool: 'read' });
  await gate.runFor(3 * DAY_MS);
  await execute({ tool: 'read' });
  await prune();

  expect((await run('receipts verify --checkpoint old.json')).stdout).toMatch(
    /^OK {2}2 receipts, checked with no usable.*\nNOTE.*through receipt 4.*is older/,
  );
  expect((await run('receipts export --checkpoint old.json')).stderr).toContain('use a newer checkpoint');
  await run('receipts checkpoint --out new.json');
  expect(await run('receipts export --checkpoint new.json --out rows')).toMatchObject({ code: 0 });
  const read = (name: string) => readFileSync(join(gate.folder, name), 'utf8');
  const audit = `receipts verify rows --checkpoint new.json --public-key ${JSON.parse(read('new.json')).public_key}`;
  expect(await run(audit)).toMatchObject({ code: 0 });
  const [anchor, fifth, sixth] = read('rows')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const forged = { ...anchor.pruned, sequence: 5, hash: fifth.hash };
  writeFileSync(join(gate.folder, 'rows'), `${JSON.stringify({ pruned: forged })}\n${JSON.stringify(sixth)}`);
  expect((await run(audit)).stderr).toContain('edited or forged');

  sql('DELETE FROM receipts WHERE sequence = 5');
  expect((await run('receipts verify')).stdout).toContain('FAIL  receipt 5 of chain 1 is missing');
  expect((await gate.engine.call('chainReport')).chains[0].broken).toMatchObject({ sequence: 5 });
  sql('DELETE FROM receipts');
  expect((await run('receipts verify')).stdout).toContain('FAIL  receipt 5 of chain 1 and all after it');
  sql(`UPDATE records SET value = '${JSON.stringify(forged)}' WHERE shelf = 'pruned-heads'`);
  sql(
    `INSERT INTO receipts VALUES (6 - (1 << 48), 1, 6, 0, '${sixth.body}', '${sixth.hash}', '${sixth.signature}')`,
  );
  expect((await run('receipts verify')).stdout).toContain('FAIL  receipt 1 of chain 1 is missing');
});

test('pruning hides no edit, believes no backdated row, and leaves a link to go on from', async () => {
  const { gate, sql, execute, prune } = await retainingGate();
  await execute({ tool: 'read' });
  sql('UPDATE receipts SET at_ms = 0');
  await prune();
  expect(await gate.receipts()).toHaveLength(2);
  await gate.runFor(3 * DAY_MS);
  await prune();
  expect(sql('SELECT sequence FROM receipts')).toEqual([2]);
  await execute({ tool: 'read' });
  sql("UPDATE receipts SET body = replace(body, 'read', 'pay') WHERE sequence = 2");
  await expect(prune()).rejects.toThrow('receipt 2 of chain 1 was edited');
  expect(await gate.receipts()).toHaveLength(3);
});

test.each([
  ['some', false],
  ['all', true],
])('an export fails when pruning takes %s of what it has yet to write', async (_, hasNewer) => {
  const { gate, execute, prune } = await retainingGate();
  const ask = { tool: 'unlisted', args: '{}', argsHash: sha256('{}'), agent: '', runId: '' };
  await Promise.all(
    Array.from({ length: 1500 }, (_, n) => gate.engine.call('ask', { ...ask, actionId: `a${n}` })),
  );
  const { child, ended } = start(['receipts', 'export'], { cwd: gate.folder });
  // The export waits for its reader.
  await once(child.stdout, 'data');
  child.stdout.pause();
  await gate.runFor(3 * DAY_MS);
  if (hasNewer) await execute({ tool: 'read' });
  await prune();
  child.stdout.resume();
  expect(await ended).toMatchObject({ code: 1, stderr: expect.stringContaining('export again') });
});

test('history replays from what pruning has left', async () => {
  const { gate, ids, run, execute, prune } = await retainingGate(
    { config: 'state: {retention: 2d, keep_arguments: 1d}' },
    { startAtMs: Date.now() - 3 * DAY_MS },
  );
  await execute({ tool: 'pay', run_id: 'r' });
  await gate.runFor(3 * DAY_MS);
  for (const action_id of ['paid', 'capped']) await execute({ tool: 'pay', run_id: 'r', action_id });
  await prune();
  expect(ids()).toEqual(['paid', 'capped']);
  expect(JSON.parse((await run('replay --history --json')).stdout)).toMatchObject({
    calls: { allow: 1, deny: 1 },
    without_arguments: 0,
    moved: [],
  });
});
