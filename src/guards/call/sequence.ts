import { mapping } from '../../wire/fields.js';
import { callGuard, fromRun } from '../guard.js';
import { toolList, toolMatcher } from '../tool-names.js';

export const sequence = callGuard({
  description: 'Blocks a call once the run has proposed a trigger.',
  needsRun: true,
  options: mapping({ after: toolList('The triggers. One counts even if it was refused.') }),
  compile({ after }) {
    const isTrigger = toolMatcher(after);
    const objection = { reason: `this tool may not follow ${after.join(' or ')} in a run` };
    return {
      watches: isTrigger,
      judgeInRun: fromRun((run) => (run.wasProposed(isTrigger) ? objection : undefined)),
    };
  },
});
