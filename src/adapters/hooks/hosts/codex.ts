import type { Host } from '../host.js';
import { TOOL_USE_EVENTS } from '../payload.js';
import { readPrompt } from '../prompt.js';
import { preToolUse, replacementText } from '../replies.js';

/** Codex runs the tool when a reply has a field that it does not support, such as a bare `allow` or `continue`. */
export const codex: Host = {
  events: { UserPromptSubmit: readPrompt, ...TOOL_USE_EVENTS },
  proceed: {},
  refusePrompt: ({ reason }) => ({ decision: 'block', reason }),
  allowCall: ({ rewritten }) =>
    rewritten ? preToolUse({ permissionDecision: 'allow', updatedInput: rewritten }) : {},
  refuseCall: ({ reason }) => preToolUse({ permissionDecision: 'deny', permissionDecisionReason: reason }),
  replaceResult: (objection) => ({ decision: 'block', reason: replacementText(objection) }),
};
