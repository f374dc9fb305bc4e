import { validateHeaderValue } from 'node:http';
import type { Command } from 'commander';
import type { Connect } from '../../adapters/mcp/link.js';
import { stdioUpstream } from '../../adapters/mcp/stdio.js';
import { SallyportError } from '../../wire/errors.js';
import { quoted, visible } from '../../wire/visible.js';

/** With `__` in it, or `_` at its end, one server's tools could pass for another's. */
const SERVER_NAME = /^[A-Za-z0-9-]+(?:_[A-Za-z0-9-]+)*$/;

export interface ServerOptions {
  name?: string;
  url?: string;
  header?: string[];
}

export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function withServerOptions(command: Command): Command {
  return command
    .argument('[command...]', 'the command that starts the server, after --')
    .option('--name <name>', "the server's name: its tools are mcp__<name>__<tool> at the gate")
    .option('--url <url>', 'a Streamable HTTP server, in place of a command')
    .option(
      '--header <name=VARIABLE>',
      'with --url: a header, and the variable that holds its value',
      collect,
    );
}

export async function serverOf(
  command: string[],
  { name, url, header = [] }: ServerOptions,
): Promise<{ server: string; connect: Connect }> {
  if (name === undefined) misuse('--name is required, as in: sallyport mcp --name files -- <command>');
  if (!SERVER_NAME.test(name)) misuse('--name must be letters, digits and `-`, with single `_` between them');
  if ((url === undefined) === !command[0]) misuse('give either a command after --, or --url');
  if (url === undefined) {
    if (header.length > 0) misuse('--header needs --url');
    return { server: name, connect: stdioUpstream(command) };
  }
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) misuse('--url must be an http:// or https:// URL');
  const { httpUpstream } = await import('../../adapters/mcp/http-upstream.js');
  return { server: name, connect: httpUpstream(new URL(url), Object.fromEntries(header.map(headerOf))) };
}

/** No error repeats the option, because a user may have put the secret itself there. */
function headerOf(option: string): [string, string] {
  const [, name, variable = ''] = /^([\w-]+)=([A-Za-z_]\w*)$/.exec(option) ?? [];
  if (!name) misuse('--header takes a header and the name of a variable, as in Authorization=GITHUB_AUTH');
  const value = process.env[variable]?.trim();
  if (!value) misuse(`the variable for the header ${quoted(name)} is not set`);
  try {
    validateHeaderValue(name, value);
  } catch {
    misuse(`the variable for the header ${quoted(name)} holds a character that no header can carry`);
  }
  return [name.toLowerCase(), value];
}

export function misuse(problem: string): never {
  throw new SallyportError('bad_input', problem);
}

/** Standard output belongs to the protocol. */
export function warn(line: string): void {
  process.stderr.write(`sallyport: ${visible(line)}\n`);
}
