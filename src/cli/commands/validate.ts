import { dirname } from 'node:path';
import { Command } from 'commander';
import { findConfig, reviewConfig } from '../../policy/config/load.js';
import { readText } from '../../policy/config/read-text.js';
import { ConfigSchema } from '../../policy/config/schema.js';
import { formatProblem } from '../../policy/yaml/problem.js';
import { moduleProblems } from '../../setup/validate.js';
import { configOption, jsonOption } from '../options.js';
import { print, printJson } from '../print.js';

interface Options {
  config?: string;
  strict?: boolean;
  json?: boolean;
  schema?: boolean;
}

export function validateCommand(): Command {
  return new Command('validate')
    .description('check the config file, and list every problem with its line')
    .addOption(configOption())
    .option('--strict', 'fail on warnings too')
    .addOption(jsonOption())
    .option('--schema', "print the config's JSON Schema, for editors")
    .action((options: Options) => (options.schema ? printJson(ConfigSchema) : validate(options)));
}

async function validate({ config, strict, json }: Options): Promise<void> {
  const file = findConfig(config);
  const { config: sound, problems } = reviewConfig(readText(file), dirname(file));
  if (sound) problems.push(...(await moduleProblems(sound, file)));
  const errors = problems.filter(({ level }) => level === 'error').length;
  const warnings = problems.length - errors;
  const failed = errors > 0 || (strict && warnings > 0);
  if (failed) process.exitCode = 1;

  if (json) {
    printJson({ errors, warnings, findings: problems.map((problem) => ({ ...problem, file })) });
    return;
  }
  for (const problem of problems)
    print(`${problem.level === 'error' ? 'ERROR' : 'WARN '} ${formatProblem(file, problem)}`);
  print(failed ? `${errors} error(s), ${warnings} warning(s)` : 'OK');
}
