import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { parseEnv } from 'node:util';
import { SallyportError } from '../wire/errors.js';
import { type Config, ConfigSchema } from './config-schema.js';
import { isDraftcatKey } from './draftcat-keys.js';
import { pinModules } from './guarding/module-files.js';
import { readText } from './read-text.js';
import { inlineContracts } from './sections/contracts.js';
import { withTelegramVariables } from './telegram-variables.js';
import { conform } from './yaml/conform.js';
import { formatPath, formatProblem, type Problem } from './yaml/problem.js';
import { readYaml } from './yaml/read-yaml.js';

export const DEFAULT_FILES = ['sallyport.yaml', 'config.yaml'] as const;

export type Environment = Record<string, string | undefined>;

export interface LoadedConfig {
  /** Absolute, as is `config.state.path`. */
  path: string;
  config: Config;
  /** The process's variables, over those of the `.env` beside the config. */
  env: Environment;
  warnings: string[];
}

/** `excerpt` picks the part of the file to read, for a command that needs no more. */
export function loadConfig(path?: string, excerpt = (text: string): string => text): LoadedConfig {
  const file = findConfig(path);
  const { config, warnings } = parseConfig(excerpt(readText(file)), file);
  const folder = dirname(file);
  const env: Environment = { ...readDotEnv(join(folder, '.env')), ...process.env };
  config.state.path = resolve(folder, env.DRAFTCAT_STATE_PATH || config.state.path);
  pinModules(config, folder);
  if (config.telegram) config.telegram = withTelegramVariables(config.telegram, env);
  return { path: resolve(file), config, env, warnings };
}

/** Node 20's parser takes a line of spaces, or one with no `=`, for the start of the next line's name. */
export function readDotEnv(file: string): Environment {
  if (!existsSync(file)) return {};
  const lines = readText(file)
    .split(/\r\n?|\n/)
    .map((line) => line.trimStart());
  const variables: Environment = parseEnv(lines.join('\n'));
  const [stray] =
    Object.keys(variables)
      .find((name) => name.includes('\n'))
      ?.split('\n') ?? [];
  if (stray === undefined) return variables;
  throw new SallyportError(
    'bad_setup',
    `${file}:${lines.indexOf(stray) + 1}:1 expected NAME=value or a # comment`,
  );
}

/** The file that was named, or else the first default that exists. */
export function findConfig(path?: string): string {
  const candidates = path === undefined ? DEFAULT_FILES : [path];
  const file = candidates.find((candidate) => existsSync(candidate));
  if (file !== undefined) return file;
  const help = 'name one with --config, or make one with `sallyport init`';
  throw new SallyportError('bad_setup', `no config file at ${candidates.join(' or ')}\n  ${help}`);
}

/** Throws every error at once. `file` is only the name in messages. */
export function parseConfig(
  text: string,
  file: string = DEFAULT_FILES[0],
): Pick<LoadedConfig, 'config' | 'warnings'> {
  const { config, problems } = reviewConfig(text, dirname(file));
  const messages = (level: Problem['level']): string[] =>
    problems.filter((problem) => problem.level === level).map((problem) => formatProblem(file, problem));
  if (!config) throw new SallyportError('bad_setup', messages('error').join('\n'));
  return { config, warnings: messages('warning') };
}

/** Every error and warning, and the config if there is no error. */
export function reviewConfig(
  text: string,
  folder = '.',
): { config: Config | undefined; problems: Problem[] } {
  const yaml = readYaml(text);
  const { value, problems, ignored } = conform(ConfigSchema, yaml, isDraftcatKey);
  if (ignored[0]) {
    const message = `ignoring draftcat settings that Sallyport has no use for: ${ignored.map(formatPath).join(', ')}`;
    problems.push({ level: 'warning', path: formatPath(ignored[0]), ...yaml.locate(ignored[0]), message });
  }
  const unreadable = value && inlineContracts(value.tool_gate, folder, yaml);
  if (unreadable) return { config: undefined, problems: [...problems, unreadable] };
  return { config: value, problems };
}

/** A config with its variables, whether or not it came from a file. */
export type Setup = Pick<LoadedConfig, 'config' | 'env'>;
