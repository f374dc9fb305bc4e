import { messageOf, SallyportError } from '../../wire/errors.js';
import { writeJson } from '../../wire/write-json.js';
import { linesOf } from './lines.js';
import type { Message } from './message.js';
import { readMessage, refusalOfText } from './read-message.js';
import { openSession, type ProxySettings } from './session.js';

/** For a client that writes its requests and closes the pipe, as a shell does. */
const LAST_ANSWERS_MS = 10_000;

/** Serves one client on standard input and output, until it leaves, the server does, or `stopped` settles. */
export async function serveStdio(settings: ProxySettings, stopped: Promise<void>): Promise<void> {
  const send = (message: Message): void => void process.stdout.write(`${writeJson(message)}\n`);
  let onServerClose: (reason: string) => void;
  const serverLost = new Promise<never>((_, reject) => {
    onServerClose = (reason) => reject(new SallyportError('unavailable', reason));
  });
  const session = openSession(settings, { send, onServerClose: (reason) => onServerClose(reason) });

  async function read(): Promise<number> {
    for await (const line of linesOf(process.stdin)) {
      try {
        session.receive(readMessage(line));
      } catch (error) {
        send(refusalOfText(line, messageOf(error)));
      }
    }
    return LAST_ANSWERS_MS;
  }

  let graceMs = 0;
  try {
    graceMs = (await Promise.race([read(), serverLost, stopped])) ?? 0;
  } finally {
    process.stdin.destroy();
    await session.close(graceMs);
  }
}
