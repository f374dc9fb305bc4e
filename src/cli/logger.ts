import pino, { type Level, type Logger } from 'pino';
import type { GateEvent } from '../machines/events.js';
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

export function logEvent(logger: Logger, event: GateEvent): void {
  if (event.isRemote) return;
  if (event.type === 'gap') logger.info('news from other replicas may have been missed; looking again');
  else if (event.type === 'fault') logger[event.isWarning ? 'warn' : 'error'](event.message);
  else if (event.type === 'change')
    logger.info({ operator: event.operator, receipt_id: event.receiptId }, event.change);
  else {
    const { actionId, tool, agent, to, decidedBy, rule, operator, receiptId } = event;
    logger.info(
      {
        action_id: actionId,
        tool,
        agent,
        state: to,
        decided_by: decidedBy,
        rule,
        operator,
        receipt_id: receiptId,
      },
      event.event,
    );
  }
}
