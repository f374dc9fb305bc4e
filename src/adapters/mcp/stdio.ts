import { spawn } from 'node:child_process';
import type { Readable } from 'node:stream';
import { messageOf, SallyportError } from '../../wire/errors.js';
import { quoted } from '../../wire/visible.js';
import { writeJson } from '../../wire/write-json.js';
import type { Connect } from './link.js';
import { MAX_MESSAGE_BYTES, type Message, readMessage, refusalOfText, TOO_LARGE } from './message.js';
import { openSession, type ProxySettings } from './session.js';

/** How long open requests may finish after the input ends, as it does at once in a shell pipeline. */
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

/** A client gives the proxy itself 2 s to end, so the server gets less. */
const TERMINATE_AFTER_MS = 1000;
const KILL_AFTER_MS = 1800;
const GATE_VARIABLE = /^(?:SALLYPORT|DRAFTCAT)_/i;
const SECRET_VARIABLE = /TOKEN|SECRET|KEY/i;

/** Runs the server as a child process, one for each connection. */
export function stdioUpstream([program = '', ...args]: string[]): Connect {
  return ({ onText, onClose }) => {
    const child = spawn(program, args, { env: withoutGate(process.env), stdio: ['pipe', 'pipe', 'inherit'] });
    const exited = new Promise<string>((resolve) => {
      child.on('error', (error: NodeJS.ErrnoException) =>
        resolve(`cannot run ${quoted(program)}: ${error.code === 'ENOENT' ? 'no such program' : error.code}`),
      );
      child.on('exit', (code, signal) => resolve(`the server exited with ${code ?? signal}`));
    });
    // A write fails only after the server has exited, and the exit is reported separately.
    child.stdin.on('error', () => {});

    async function read(): Promise<string> {
      for await (const line of linesOf(child.stdout)) onText(line);
      return exited;
    }
    read().catch(messageOf).then(onClose);

    return {
      send: async (message) => void child.stdin.write(`${writeJson(message)}\n`),
      async close() {
        child.stdin.end();
        const timers = [
          setTimeout(() => child.kill('SIGTERM'), TERMINATE_AFTER_MS),
          setTimeout(() => child.kill('SIGKILL'), KILL_AFTER_MS),
        ];
        await exited;
        timers.forEach(clearTimeout);
        child.stdout.destroy();
      },
    };
  };
}

/** Removes the gate's variables, because a server with a token could ask or approve in another's name. */
function withoutGate(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const variables = Object.entries(env);
  const secrets = variables
    .filter(([name, value]) => value && GATE_VARIABLE.test(name) && SECRET_VARIABLE.test(name))
    .map(([, value]) => value);
  return Object.fromEntries(
    variables.filter(([name, value]) => !GATE_VARIABLE.test(name) && !secrets.includes(value)),
  );
}

const NEWLINE = 0x0a;

/** The lines of a stream that are not blank. Unlike `readline`, it holds no more than one message's limit. */
async function* linesOf(stream: Readable): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  let parts: Buffer[] = [];
  let heldBytes = 0;
  function hold(part: Buffer): void {
    heldBytes += part.length;
    if (heldBytes > MAX_MESSAGE_BYTES) throw new SallyportError('too_large', TOO_LARGE);
    parts.push(part);
  }
  function* release(): Generator<string> {
    const line = decoder.decode(Buffer.concat(parts));
    parts = [];
    heldBytes = 0;
    if (line.trim()) yield line;
  }

  for await (const chunk of stream as AsyncIterable<Buffer>) {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      hold(chunk.subarray(start, end));
      yield* release();
      start = end + 1;
    }
    hold(chunk.subarray(start));
  }
  yield* release();
}
