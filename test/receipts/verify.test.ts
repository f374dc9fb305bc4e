import { hash } from 'node:crypto';
import { expect, test } from 'vitest';
import { verifyChains } from '../../src/store/receipts/chain.js';
import { signCheckpoint } from '../../src/store/receipts/checkpoint.js';
import { sallyport, tempFolder } from '../harness/cli.js';
import { masterKey } from '../store/samples.js';
import { allowed, FIVE, jsonLines, ledgerOf, rowsIn } from './ledger.js';

test('deleting the newest two of five receipts fails against a checkpoint', async () => {
  const ledger = await ledgerOf(FIVE);
  await ledger.run('checkpoint --out head.json');
  ledger.sql('DELETE FROM receipts WHERE sequence > 3');
  expect(await ledger.run('verify --checkpoint head.json')).toMatchObject({
    code: 1,
    stdout: 'FAIL  receipt 4 of chain 1 and all after it were cut off: the checkpoint reaches receipt 5\n',
  });

  await ledger.append([allowed('x'), allowed('y'), allowed('z')]);
  const regrown = await ledger.run('verify --checkpoint head.json --json');
  expect(JSON.parse(regrown.stdout)).toMatchObject({
    ok: false,
    faults: [{ kind: 'rewritten', sequence: 5 }],
  });
});

test('an auditor needs only an export, a checkpoint and the public key', async () => {
  const ledger = await ledgerOf(FIVE);
  await ledger.append([{ decision: 'freeze', reason: 'incident' }], 'cli');
  await ledger.run('checkpoint --out head.json');
  await ledger.append([allowed('later')]);
  expect((await ledger.run('verify --checkpoint head.json')).stdout).toContain('OK  7 receipts');

  const rows = rowsIn((await ledger.run('export --checkpoint head.json')).stdout);
  const [a, b, c, d, e, freeze] = rows.toSorted((left, right) => left.chain - right.chain);
  const cwd = tempFolder({ 'head.json': ledger.read('head.json') });
  const key = JSON.parse(ledger.read('head.json')).public_key;
  const audit = async (...given: unknown[]) => {
    const words = ['receipts', 'verify', '-', '--json', '--checkpoint', 'head.json', '--public-key', key];
    const { code, stdout } = await sallyport(words, { cwd, input: jsonLines(given) });
    const [fault] = JSON.parse(stdout).faults;
    return fault ? `${code} ${fault.kind} ${fault.chain}:${fault.sequence}` : code;
  };
  const relinked = (row: typeof a, previous: typeof a, body: string) => ({
    ...row,
    body,
    hash: hash('sha256', previous.hash + body),
  });
  const verdicts = await Promise.all([
    audit(...rows),
    audit(a, { ...b, body: b.body.replace('refund', 'lookup') }, c, d, e, freeze),
    audit(a, b, d, e, freeze),
    audit(a, c, b, d, e, freeze),
    audit(a, b, c, d, e),
    audit(a, b, c, d, relinked(e, d, e.body.replace('refund', 'lookup')), freeze),
    audit(...rows, relinked({ ...e, sequence: 6 }, e, e.body.replace('0005"', '0006"'))),
  ]);
  expect(verdicts).toEqual([
    0,
    '1 edited 1:2',
    '1 removed 1:3',
    '1 reordered 1:2',
    '1 cut_off 2:1',
    '1 rewritten 1:5',
    '1 uncovered 1:6',
  ]);
});

test('a checkpoint that was edited, or signed with another key, fails', async () => {
  const ledger = await ledgerOf(FIVE);
  const real = JSON.parse((await ledger.run('checkpoint')).stdout);
  const foreign = signCheckpoint(new Uint8Array(32), real.heads, 0);
  for (const forged of [{ ...real, heads: [] }, foreign]) {
    ledger.write('head.json', JSON.stringify(forged));
    const { code, stderr } = await ledger.run('verify --checkpoint head.json');
    expect([code, stderr]).toEqual([1, expect.stringContaining('edited or forged')]);
  }
});

test('a damaged store gets no checkpoint', async () => {
  const ledger = await ledgerOf(FIVE);
  ledger.sql('DELETE FROM receipts WHERE sequence = 2');
  const stderr = expect.stringContaining('receipt 2 of chain 1 is missing');
  expect(await ledger.run('checkpoint')).toEqual({ code: 1, stdout: '', stderr });
});

test('a chain whose oldest receipts are gone verifies from a given head', async () => {
  const [, second, ...rest] = rowsIn((await (await ledgerOf(FIVE)).run('export')).stdout);
  const faultsFrom = async (head: typeof second) => {
    const receipts = (async function* () {
      yield* rest;
    })();
    return (await verifyChains(receipts, masterKey, { from: [head], through: rest.slice(-1) })).faults;
  };
  expect(await faultsFrom(second)).toEqual([]);
  expect(await faultsFrom({ ...second, hash: 'other' })).toMatchObject([{ sequence: 3 }]);
});
