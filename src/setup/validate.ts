import { dirname } from 'node:path';
import { problemWithModule } from '../machines/modules/modules.js';
import { isModuleConfig, pinModules } from '../policy/config/guards.js';
import { reviewConfig } from '../policy/config/load.js';
import { readText } from '../policy/config/read-text.js';
import { formatPath, type Problem } from '../policy/yaml/problem.js';
import { readYaml } from '../policy/yaml/read-yaml.js';

/** Lists every problem of a config file. It also loads the user's modules, as a gate would at its start. */
export async function problemsIn(file: string): Promise<Problem[]> {
  const text = readText(file);
  const { config, problems } = reviewConfig(text, dirname(file));
  if (!config) return problems;
  pinModules(config.tool_gate.guards, dirname(file));
  for (const [index, guard] of config.tool_gate.guards.entries()) {
    const message = isModuleConfig(guard) && (await problemWithModule(guard));
    if (!message) continue;
    const at = ['tool_gate', 'guards', index, 'module'];
    problems.push({ level: 'error', path: formatPath(at), ...readYaml(text).locate(at), message });
  }
  return problems;
}
