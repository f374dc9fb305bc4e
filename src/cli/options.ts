import type { Command } from 'commander';
import { InvalidArgumentError, Option } from 'commander';
import { parseDurationMs } from '../wire/duration.js';
import { messageOf, SallyportError } from '../wire/errors.js';
import type { JsonObject } from '../wire/json.js';
import { parseJson } from '../wire/parse-json.js';
import { parseTimeMs } from '../wire/time.js';

export function configOption(): Option {
  return new Option('--config <file>', 'the config file (default: sallyport.yaml, then config.yaml)');
}

export function jsonOption(): Option {
  return new Option('--json', 'print JSON');
}

/** Rounded down to a second, as the time on a receipt is. */
export function parseSinceMs(text: string): number {
  const agoMs = parseDurationMs(text);
  const atMs =
    agoMs === undefined ? (parseTimeMs(text) ?? parseTimeMs(`${text}T00:00:00Z`)) : Date.now() - agoMs;
  if (atMs !== undefined) return Math.floor(atMs / 1000) * 1000;
  throw new InvalidArgumentError('It must be a span (24h), a day (2031-04-09) or a time with its zone.');
}

/** An exact JSON object from a flag or a file, which `source` names. Any failure is a usage error. */
export function objectFrom(source: string, read: () => string): JsonObject | null {
  try {
    const value = parseJson(read());
    if (value === null || value instanceof Map) return value;
  } catch (cause) {
    throw new SallyportError('bad_input', `${source}: ${messageOf(cause)}`, { cause });
  }
  throw new SallyportError('bad_input', `${source} must be a JSON object`);
}

export function withOperatorOptions(command: Command): Command {
  return command
    .addOption(configOption())
    .option('--operator <name>', "act as this one of the config's operators")
    .addOption(jsonOption());
}
