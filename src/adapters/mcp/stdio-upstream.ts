import { spawn } from 'node:child_process';
import { messageOf } from '../../wire/errors.js';
import { quoted } from '../../wire/visible.js';
import { writeJson } from '../../wire/write-json.js';
import { linesOf } from './lines.js';
import type { Connect } from './link.js';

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
    // A write fails when the server has exited, which is reported by itself.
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

/** A server that held a token of the gate could ask, or approve, in another's name. */
function withoutGate(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const variables = Object.entries(env);
  const secrets = variables
    .filter(([name, value]) => value && GATE_VARIABLE.test(name) && SECRET_VARIABLE.test(name))
    .map(([, value]) => value);
  return Object.fromEntries(
    variables.filter(([name, value]) => !GATE_VARIABLE.test(name) && !secrets.includes(value)),
  );
}
