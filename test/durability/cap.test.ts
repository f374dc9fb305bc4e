import { expect, test } from 'vitest';
import { CAP, clearOfMidnight, gateFolder, serveGate, storedTrails } from './served-gate.js';

test.each([
  ['ping', 'max_calls_per_day'],
  ['pay', 'max_per_day.amount'],
])('2,000 concurrent asks to %s, with %s at 500, allow exactly 500', async (tool, rule) => {
  await clearOfMidnight();
  const folder = gateFolder();
  const gate = await serveGate(folder);

  const answers = await Promise.all(
    Array.from({ length: 2000 }, (_, index) => gate.ask(`ask-${index}`, tool)),
  );

  expect(answers.filter(({ decision }) => decision === 'allow')).toHaveLength(CAP);
  expect(answers.filter((answer) => answer.decision === 'deny' && answer.rule === rule)).toHaveLength(
    2000 - CAP,
  );
  expect(await storedTrails(folder)).toEqual(
    Object.fromEntries(
      answers.map(({ action_id, decision }) => [
        action_id,
        [decision === 'allow' ? 'policy_approve' : 'deny'],
      ]),
    ),
  );
});
