import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { check } from '../../bench/crash/check.js';
import { figuresOf } from '../../bench/crash/figures.js';
import { runTrial } from '../../bench/crash/trial.js';
import { DOCTORINGS } from './doctorings.js';

/** One short trial for all the tests of a block. */
function trial(fault: string, count: number) {
  const run = {};
  beforeAll(async () => {
    const folder = mkdtempSync(join(tmpdir(), 'sallyport-test-'));
    try {
      Object.assign(run, await runTrial({ folder, fault, count, seed: 1 }));
    } finally {
      rmSync(folder, { recursive: true });
    }
  });
  return run;
}

function testDoctorings(run, doctorings) {
  test.each(doctorings)('the checker notices $fraud', ({ doctor, invariant, problem }) => {
    const doctored = structuredClone(run);
    doctor(doctored);
    expect(check(doctored)).toContainEqual({ invariant, problem: expect.stringMatching(problem) });
  });
}

describe('killed under load', () => {
  const run = trial('kill', 3);

  test('every invariant holds, with requests cut off and limits reached', () => {
    expect(check(run)).toEqual([]);
    const figures = figuresOf(run);
    for (const name of [
      'kills that cut off requests',
      'consumes refused as already spent',
      'joins',
      'grants used up',
      'denials by a cap',
      'denials by a run budget',
      'checkpoints verified',
    ])
      expect(figures[name], name).toBeGreaterThan(0);
  });

  testDoctorings(run, DOCTORINGS.kill);
});

// Only Linux can change the file size limit of a running process.
describe.runIf(process.platform === 'linux')('with a full disk under load', () => {
  const run = trial('disk', 1);

  test('the gate denies, is not ready, recovers and loses nothing', () => {
    expect(check(run)).toEqual([]);
    expect(figuresOf(run)['answers of 503 inside an outage']).toBeGreaterThan(3);
  });
});

describe('with its store locked under load', () => {
  const run = trial('lock', 1);

  test('the gate denies, is not ready, recovers and loses nothing', () => {
    expect(check(run)).toEqual([]);
    expect(figuresOf(run).outages).toBe(1);
  });

  testDoctorings(run, DOCTORINGS.outage);
});
