import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { check } from '../../bench/crash/check.js';
import { figuresOf } from '../../bench/crash/figures.js';
import { runReplicaTrial } from '../../bench/crash/replica-trial.js';
import { hasPostgres } from '../harness/postgres.js';

describe.skipIf(!hasPostgres)(
  'three loaded replicas, while one is killed and PostgreSQL restarts twice',
  () => {
    let folder: string;
    let run: Awaited<ReturnType<typeof runReplicaTrial>>;

    beforeAll(async () => {
      folder = mkdtempSync(join(tmpdir(), 'sallyport-test-'));
      run = await runReplicaTrial({ folder, seed: 1, replicaCount: 3, rounds: 1, agentCount: 1 });
    }, 300_000);
    afterAll(() => rmSync(folder, { recursive: true }));

    test('fill a cap of 500 exactly, and keep every invariant', () => {
      expect(check(run)).toEqual([]);
      expect(figuresOf(run)).toMatchObject({ kills: 1, outages: 2, 'caps of 500 filled exactly': 1 });
      expect(figuresOf(run)['gates that released permits']).toBeGreaterThanOrEqual(3);
    });

    test.each([
      ['passed', 'deny', 'policy_approve', /mail_0 max_calls_per_day ends at 501 of 500/],
      ['not reached', 'policy_approve', 'deny', /mail_0 refused calls before its cap was reached/],
    ])('the checker notices a cap that is %s', (_, from, to, problem) => {
      const receipts = structuredClone(run.receipts);
      receipts.find(({ tool, decision }) => tool === 'mail_0' && decision === from).decision = to;
      expect(check({ ...run, receipts })).toContainEqual({
        invariant: 'limits',
        problem: expect.stringMatching(problem),
      });
    });
  },
);
