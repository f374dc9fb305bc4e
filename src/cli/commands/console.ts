import { Command } from 'commander';
import type { OperatorOptions } from '../../operator/access.js';
import { findAccess } from '../../operator/access.js';
import { requestSignInCode } from '../../operator/client.js';
import { withOperatorOptions } from '../options.js';
import { print, printJson } from '../print.js';
import { describeSignIn, signInLink } from '../sign-in-link.js';

export function consoleCommand(): Command {
  const command = new Command('console').description(
    'print a one-time link that signs you in to the console',
  );
  return withOperatorOptions(command).action(printLink);
}

async function printLink(options: OperatorOptions): Promise<void> {
  const access = findAccess(options);
  const issued = await requestSignInCode(access);
  const { operator, expires_at } = issued;
  if (options.json) printJson({ url: signInLink(access.url, issued), operator, expires_at });
  else print(describeSignIn(access.url, issued));
}
