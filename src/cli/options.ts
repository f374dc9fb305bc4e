import { InvalidArgumentError, Option } from 'commander';
import { parseDurationMs } from '../wire/duration.js';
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
