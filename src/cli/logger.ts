import pino, { type Level, type Logger } from 'pino';
import { visible } from '../wire/visible.js';

/** JSON lines on standard error, written off the request path. */
export function createLogger(level: Level | 'silent'): Logger {
  return pino(
    {
      level,
      base: undefined,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      hooks: { streamWrite: (line) => `${visible(line.trimEnd())}\n` },
    },
    pino.destination({ dest: process.stderr.fd, sync: false }),
  );
}
