import { forbiddenTool } from './call/forbidden-tool.js';
import type { GuardKind } from './guard.js';
import type { ResultGuardKind } from './result-guard.js';

/** Every `kind` of `tool_gate.guards`. */
export const CALL_GUARDS: Record<string, GuardKind> = {
  forbidden_tool: forbiddenTool,
};

/** Every `kind` of `tool_gate.result_guards`. */
export const RESULT_GUARDS: Record<string, ResultGuardKind> = {};
