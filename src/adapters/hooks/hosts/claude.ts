import type { Json } from '../../../wire/json.js';
import type { Host, Objection, ResultEvent } from '../host.js';
import { readCall, TOOL_USE_EVENTS, text } from '../payload.js';
import { readPrompt } from '../prompt.js';
import { preToolUse, replacementText, stopFields, warningOf } from '../replies.js';

/** Fields whose fixed words say which shape an output has. */
const SHAPE_KEYS = new Set(['type', 'mode', 'status']);
const SHAPE_WORD = /^[a-z_]{1,24}$/;

export const claude: Host = {
  events: {
    UserPromptSubmit: readPrompt,
    ...TOOL_USE_EVENTS,
    PostToolUseFailure: (payload) => ({
      kind: 'result',
      ...readCall(payload),
      content: text(payload, 'error'),
      isError: true,
    }),
  },
  proceed: {},
  refusePrompt: ({ reason }) => ({ decision: 'block', reason }),
  // `allow` skips Claude Code's own prompt, so only a person's approval earns it.
  allowCall({ isApproved, rewritten }) {
    if (!isApproved && !rewritten) return {};
    return preToolUse({ permissionDecision: isApproved ? 'allow' : 'ask', updatedInput: rewritten });
  },
  refuseCall: (objection) => ({
    ...preToolUse({ permissionDecision: 'deny', permissionDecisionReason: objection.reason }),
    ...stopFields(objection),
  }),
  replaceResult: (objection, result) => ({
    hookSpecificOutput: result.isError
      ? { hookEventName: 'PostToolUseFailure', additionalContext: warningOf(objection) }
      : {
          hookEventName: 'PostToolUse',
          updatedToolOutput: inOwnShape(objection, result),
          additionalContext: objection.reason,
        },
    ...stopFields(objection),
  }),
};

/** Claude Code ignores a replacement that lacks the shape of the tool's output, and shows the original. */
function inOwnShape(objection: Objection, { content, server }: ResultEvent): unknown {
  const { redacted } = objection;
  if (redacted !== undefined && typeof redacted === typeof content) return redacted;
  if (typeof content === 'string') return replacementText(objection);
  return server ? [{ type: 'text', text: replacementText(objection) }] : emptied(content);
}

function emptied(value: Json, key = ''): Json {
  if (typeof value === 'string') return SHAPE_KEYS.has(key) && SHAPE_WORD.test(value) ? value : '';
  if (Array.isArray(value)) return [];
  if (value instanceof Map) return new Map(Array.from(value, ([name, item]) => [name, emptied(item, name)]));
  return value;
}
