import { Command } from 'commander';
import { HOSTS } from '../../adapters/hooks/hosts.js';
import { DEFAULT_TIMEOUT } from '../../adapters/hooks/run-hook.js';

/** Only the help text: `main.ts` runs the hook itself, without Commander. */
export function gateHookCommand(): Command {
  return new Command('hook')
    .description("answer a coding agent's hook event, read from standard input")
    .option('--format <host>', `whose event it is: ${Object.keys(HOSTS).join(', ')}`)
    .option('--url <url>', 'the gate (default: SALLYPORT_URL)')
    .option('--token-file <file>', "a file with the agents' token alone (default: SALLYPORT_TOKEN)")
    .option('--timeout <duration>', `block the call after this long (default: ${DEFAULT_TIMEOUT})`);
}
