import type { JsonObject } from '../../../wire/json.js';
import type { Host, ToolCall } from '../host.js';
import { object, readCall, text } from '../payload.js';
import { readPrompt } from '../prompt.js';
import { replacementText, stopFields } from '../replies.js';

export const gemini: Host = {
  events: {
    BeforeAgent: readPrompt,
    BeforeTool: (payload) => ({ kind: 'call', ...readGeminiCall(payload) }),
    AfterTool(payload) {
      const response = object(payload, 'tool_response');
      const content = response.get('llmContent') ?? null;
      return { kind: 'result', ...readGeminiCall(payload), content, isError: Boolean(response.get('error')) };
    },
  },
  proceed: {},
  refusePrompt: ({ reason }) => ({ decision: 'block', reason }),
  allowCall({ rewritten }, { args }) {
    if (!rewritten) return {};
    // The reply is merged into the arguments, so it cannot take one away.
    const keepsEveryKey = [...args.keys()].every((key) => rewritten.has(key));
    return keepsEveryKey
      ? { hookSpecificOutput: { hookEventName: 'BeforeTool', tool_input: rewritten } }
      : undefined;
  },
  refuseCall: (objection) => ({ decision: 'deny', reason: objection.reason, ...stopFields(objection) }),
  replaceResult: (objection) => ({
    decision: 'deny',
    reason: replacementText(objection),
    ...stopFields(objection),
  }),
};

/** Gemini's own `mcp_<server>_<tool>` cannot be split, and one policy should serve every entrance. */
function readGeminiCall(payload: JsonObject): ToolCall {
  const call = readCall(payload);
  if (!payload.get('mcp_context')) return call;
  const context = object(payload, 'mcp_context');
  const server = text(context, 'server_name');
  return { ...call, server, tool: `mcp__${server}__${text(context, 'tool_name')}` };
}
