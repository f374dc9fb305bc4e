import { dirname } from 'node:path';
import { problemWithModule } from '../machines/modules/modules.js';
import { isModuleConfig, pinModules } from '../policy/config/guards.js';
import { readText } from '../policy/config/read-text.js';
import type { Config } from '../policy/config/schema.js';
import { formatPath, type Problem } from '../policy/yaml/problem.js';
import { readYaml } from '../policy/yaml/read-yaml.js';

/** Loads each of the user's modules as a gate would, and points at the line of any that it would refuse. */
export async function moduleProblems(config: Config, file: string): Promise<Problem[]> {
  pinModules(config.tool_gate.guards, dirname(file));
  const problems: Problem[] = [];
  for (const [index, guard] of config.tool_gate.guards.entries()) {
    const message = isModuleConfig(guard) && (await problemWithModule(guard));
    if (!message) continue;
    const at = ['tool_gate', 'guards', index, 'module'];
    problems.push({ level: 'error', path: formatPath(at), ...readYaml(readText(file)).locate(at), message });
  }
  return problems;
}
