import { dirname, join } from 'node:path';
import type { LoadedConfig } from '../policy/config/load.js';
import { shellWord } from '../wire/words.js';

/** A curl command for a first ask. It reads the token where the gate found it, so that none is printed. */
export function firstCall(url: string, { path, config }: LoadedConfig): string {
  const tools = config.tool_gate.tools.filter((rule) => rule.name);
  const plain = tools.find(
    (rule) => !rule.args && !rule.schema && !rule.require_approval && rule.risk !== 'high',
  );
  const body = JSON.stringify({
    tool: (plain ?? tools[0])?.name ?? 'any_tool',
    mode: plain ? undefined : 'async',
  });
  const caller = config.tool_gate.require_caller ? config.tool_gate.callers[0] : undefined;
  const variable = caller?.token_env ?? config.webhook.secret_env;
  const dotEnv = shellWord(join(dirname(path), '.env'));
  const token = process.env[variable] ? `$${variable}` : `$(. ${dotEnv}; echo "$${variable}")`;
  return `curl -s ${shellWord(`${url}/gate/tool-call`)} -H "Authorization: Bearer ${token}" -d ${shellWord(body)}`;
}
