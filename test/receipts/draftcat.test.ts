import { createHmac } from 'node:crypto';
import { expect, test } from 'vitest';
import { sallyport } from '../harness/cli.js';
import { allowed, FIVE, jsonLines, ledgerOf, rowsIn } from './ledger.js';

const env = { DRAFTCAT_APPROVAL_SECRET: 'secret' };
const hmac = (text: string) => createHmac('sha256', 'secret').update(text).digest('hex');
const verify = (rows: unknown[], given: Record<string, string> = env) =>
  sallyport(['receipts', 'verify', '-'], { env: given, input: jsonLines(rows) });

const V1 = {
  version: 1,
  receipt_id: '7',
  pipeline: 'tool-gate',
  step: 'é',
  decided_at: '1970-01-01T00:01:40Z',
  decision: 'approve',
  operator_id: 42,
  payload_hash: 'h',
  lifecycle: 'decided',
  quorum_n: 1,
  quorum_got: 1,
  nonce: 'n',
  signature: hmac('9:tool-gate|2:é|3:100|7:approve|2:42|1:h|1:1|1:1|1:n|'),
  verification: 'ok',
};
const V2 = {
  ...V1,
  version: 2,
  action_id: 'a',
  policy: 'why',
  signature: hmac('1:2|1:7|0:|1:a|9:tool-gate|2:é|3:100|7:approve|2:42|1:h|3:why|0:|0:|1:0|1:1|1:1|1:n|'),
};

test("rows of both versions get draftcat's verdicts and exit codes", async () => {
  const [sound, mixed, keyless, strange, empty] = await Promise.all([
    verify([V1, V2]),
    verify([
      { ...V2, operator_id: 43 },
      { ...V1, signature: undefined },
    ]),
    verify([V1], {}),
    verify([{ ...V2, extra: 1 }]),
    verify([]),
  ]);
  expect(sound).toMatchObject({
    code: 0,
    stdout: 'ok        line=1 receipt=7\nok        line=2 receipt=7\n',
  });
  expect(mixed).toMatchObject({
    code: 1,
    stdout: 'tampered  line=1 receipt=7\nunsigned  line=2 receipt=7\n',
  });
  expect(strange).toMatchObject({ code: 1, stderr: expect.stringMatching(/line 1.*"extra"/) });
  expect([keyless.code, empty.code]).toEqual([2, 1]);
});

test("with draftcat's secret, an export has its decisions and operator ids, and verifies", async () => {
  const ledger = await ledgerOf([
    allowed('a', { decision: 'prompt' }),
    allowed('a', { decision: 'approve', operator: 'telegram:42' }),
    allowed('a', { decision: 'consume', state: 'consumed' }),
    allowed('b', { decision: 'deny', operator: 'telegram:42' }),
    { decision: 'grant', reason: 'issued', operator: 'telegram:7' },
    allowed('c', { operator: 'telegram:7' }),
  ]);
  const rows = rowsIn((await ledger.run('export', { env })).stdout);
  expect(rows.map((row) => [row.decision, row.lifecycle, row.operator_id, row.quorum_got])).toEqual([
    ['approve', 'decided', 42, 1],
    ['consume', 'consumed', 0, 1],
    ['deny', 'decided', 0, 0],
    ['policy_approve', 'decided', 7, 1],
  ]);
  expect((await verify(rows)).code).toBe(0);
});

test('a receipt that was edited in the store is never signed', async () => {
  const ledger = await ledgerOf(FIVE);
  ledger.sql(`UPDATE receipts SET body = replace(body, 'policy_approve', 'prompt') WHERE sequence = 2`);
  ledger.sql(`UPDATE receipts SET body = '{' WHERE sequence = 4`);
  const { code, stdout } = await ledger.run('export', { env });
  const verdicts = rowsIn(stdout).map((row) => row.signature === undefined && row.verification);
  expect([code, verdicts]).toEqual([1, [false, 'tampered', false, 'tampered', false]]);
  expect((await ledger.run('list')).stdout.match(/TAMPERED/g)).toHaveLength(2);
});
