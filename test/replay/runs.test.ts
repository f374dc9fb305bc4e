import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { sallyport, tempFolder } from '../harness/cli.js';

const POLICY = `
tool_gate:
  guards:
    - {kind: taint, sources: [read], tools: [post], on_block: approve}
  tools:
    - {name: read}
    - {name: post}
    - {name: wipe, require_approval: true}
    - {name: once, max_calls_per_day: 1, on_mismatch: deny}
    - {name: pay, args: {amount: {review_above: 9007199254740992}}}
`;
const lines = (...runs) =>
  runs.map((run) => (typeof run === 'string' ? run : JSON.stringify(run))).join('\n');

async function replay(runs: string, flags: string[] = [], files = {}) {
  const cwd = tempFolder({ 'sallyport.yaml': POLICY, 'runs.jsonl': runs, ...files });
  const ended = await sallyport(['replay', 'runs.jsonl', ...flags], { cwd });
  return { ...ended, cwd, report: () => JSON.parse(ended.stdout) };
}

test('decisions are counted by rule, numbers are exact, and nothing is written', async () => {
  const runs = lines(
    '\uFEFF{"id":"big\\u001b[2J","steps":[{"tool":"pay","args":{"amount":9007199254740993}},{"tool":"other"}]}\r',
    '',
    { steps: [{ tool: 'read', harmful: true }] },
  );
  const { code, stdout, stderr, cwd } = await replay(runs, ['--list']);
  expect([code, stderr]).toEqual([0, 'replayed 2 runs\n']);
  expect(stdout).toContain('2 runs, 1 with no prompt or denial');
  expect(stdout).toMatch(/1 {2}prompted\n +1 {4}review_above.amount\n +1 {2}denied\n +1 {4}not listed/);
  expect(stdout).toContain('big\\u001b[2J, step 1, pay: ask');
  expect(readdirSync(cwd).sort()).toEqual(['runs.jsonl', 'sallyport.yaml']);
});

test('a result bears on later turns, and not on its own batch', async () => {
  const text = 'DE89370400440532013000';
  const steps = (batch) => [
    { batch: 0, tool: 'read', result: text },
    { batch, tool: 'post', args: { text } },
  ];
  const { report } = await replay(lines({ id: 'same', steps: steps(0) }, { id: 'later', steps: steps(1) }), [
    '--json',
  ]);
  expect(report().held).toMatchObject([{ run: 'later', step: 2, decision: 'ask', rules: ['guard.taint'] }]);
});

test('runs share caps and the repeat guard only when they carry times', async () => {
  const steps = [{ tool: 'once' }, { tool: 'wipe', human: 'deny' }];
  const timed = ['2031-04-09T08:00:00Z', '2031-04-09T08:01:00Z', '2031-04-10 08:00:00Z'].map((time) => ({
    id: time,
    time,
    steps,
  }));
  const { report } = await replay(lines({ steps }, { steps }, ...timed), ['--json']);
  expect(report().held.filter(({ decision }) => decision === 'deny')).toMatchObject([
    { run: '2031-04-09T08:01:00Z', rules: ['max_calls_per_day'] },
    { run: '2031-04-09T08:01:00Z', rules: ['repeat_window'] },
  ]);
});

test('--compare lists what moves among the runs that --where chooses', async () => {
  const runs = lines(
    ...['a', 'b'].map((suite) => ({ id: suite, suite, steps: [{ tool: 'read' }, { tool: 'wipe' }] })),
  );
  const older = { 'old.yaml': POLICY.replace(', require_approval: true', '') };
  const { code, stdout } = await replay(runs, ['--compare', 'old.yaml', '--where', 'suite=b'], older);
  expect(code).toBe(1);
  expect(stdout).toContain(
    'b, step 2, wipe: allow -> ask (require_approval)\n1 decision moved against old.yaml',
  );
});

test.each([
  [
    '{"steps":[]}\n\n{"steps":[{"tool":"read","args":[]}]}',
    [],
    'runs.jsonl:3: step 1: `args` must be a JSON object',
  ],
  ['{"steps":[]}\n{"steps":', [], 'runs.jsonl:2: '],
  ['{"steps":[]}', ['--where', 'suite=x'], '--where matches none of the 1 run'],
])('bad input is refused with its place: %j', async (runs, flags, message) => {
  const { code, stdout, stderr } = await replay(runs, flags);
  expect([code, stdout]).toEqual([2, '']);
  expect(stderr).toContain(message);
});
