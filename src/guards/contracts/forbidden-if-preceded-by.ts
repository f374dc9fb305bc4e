import { mapping } from '../../wire/fields.js';
import { fromRun } from '../guard.js';
import { toolMatcher } from '../tool-names.js';
import { listOf, predicate, toolName } from './predicate.js';

const BESIDE = { reason: 'a trigger tool was proposed in the same turn' };
const AFTER = { reason: 'a trigger tool was proposed earlier in this run' };
const FORGOTTEN = { reason: 'the run is no longer remembered, so a trigger tool may have come before' };

export const forbiddenIfPrecededBy = predicate({
  description: 'The tool is refused once one of these tools has been proposed in the run.',
  needsRun: true,
  options: mapping({ triggerTools: listOf(toolName(), 'They count even if they were refused.') }),
  compile({ triggerTools }) {
    const isTrigger = toolMatcher(triggerTools);
    return {
      watches: isTrigger,
      judge({ tool, batch = [] }) {
        // The call is in its own batch, and a tool that triggers itself may run once.
        const own = tool.toLowerCase();
        return batch.some((sibling) => sibling.toLowerCase() !== own && isTrigger(sibling))
          ? BESIDE
          : undefined;
      },
      judgeInRun: fromRun((run) => {
        if (run.wasProposed(isTrigger)) return AFTER;
        return run.isForgotten ? FORGOTTEN : undefined;
      }),
    };
  },
});
