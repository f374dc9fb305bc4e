import type { Json, JsonObject } from '../../../wire/json.js';
import type { Host, ResultEvent, ToolCall } from '../host.js';
import { optionalText, readCall } from '../payload.js';
import { readPrompt } from '../prompt.js';
import { replacementText, warningOf } from '../replies.js';

const SESSION_KEY = 'conversation_id';

export const cursor: Host = {
  events: {
    beforeSubmitPrompt: (payload) => readPrompt(payload, SESSION_KEY),
    preToolUse: (payload) => ({ kind: 'call', ...readCursorCall(payload) }),
    postToolUse: (payload) => readResult(payload, payload.get('tool_output'), false),
    postToolUseFailure: (payload) => readResult(payload, payload.get('error_message'), true),
  },
  proceed: { continue: true },
  refusePrompt: ({ reason }) => ({ continue: false, user_message: reason }),
  allowCall: ({ rewritten }) => (rewritten ? undefined : { permission: 'allow' }),
  refuseCall: ({ reason }) => ({ permission: 'deny', user_message: reason, agent_message: reason }),
  replaceResult(objection, { tool, isError }) {
    if (isError || !tool.startsWith('MCP:')) return { additional_context: warningOf(objection) };
    return { updated_mcp_tool_output: { content: [{ type: 'text', text: replacementText(objection) }] } };
  },
};

function readCursorCall(payload: JsonObject): ToolCall {
  const call = readCall(payload, SESSION_KEY);
  const roots = payload.get('workspace_roots');
  // `cwd` may be empty. Among several roots, a guess could resolve a path against the wrong one.
  const onlyRoot = Array.isArray(roots) && roots.length === 1 ? optionalText(roots[0]) : undefined;
  return { ...call, cwd: call.cwd ?? onlyRoot };
}

function readResult(payload: JsonObject, content: Json | undefined, isError: boolean): ResultEvent {
  return { kind: 'result', ...readCursorCall(payload), content: content ?? null, isError };
}
