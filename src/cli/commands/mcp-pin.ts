import { createRequire } from 'node:module';
import { Command } from 'commander';
import { gateName, isReserved, nameOf, toolOfMethod } from '../../adapters/mcp/catalog.js';
import { at, textAt } from '../../adapters/mcp/json-path.js';
import { type Survey, survey } from '../../adapters/mcp/survey.js';
import { hashJson } from '../../wire/hash.js';
import type { JsonObject } from '../../wire/json.js';
import { visible } from '../../wire/visible.js';
import { jsonOption } from '../options.js';
import { print, printJson } from '../print.js';
import { type ServerOptions, serverOf, warn, withServerOptions } from './mcp-server-options.js';

const READS = { resources: 'resources/read', prompts: 'prompts/get' };

interface Draft {
  name: string;
  definition_sha256?: string;
  definition?: JsonObject;
}

export function mcpPinCommand(): Command {
  return withServerOptions(new Command('pin'))
    .description("draft a pinned rule for each of a server's tools")
    .addOption(jsonOption())
    .action(pin);
}

async function pin(command: string[], options: { json?: boolean }, self: Command): Promise<void> {
  // The server's flags may stand before `pin`, where `mcp` takes them.
  const { server, connect } = await serverOf(command, self.optsWithGlobals<ServerOptions>());
  const { version } = createRequire(import.meta.url)('../../../package.json');
  const drafts = draftsOf(server, await survey(connect, version, warn));
  if (options.json) return printJson({ tools: drafts });
  print('# Read each description, delete the tools that you do not need, and relax the rest.');
  print(`tool_gate:\n  enabled: true\n  tools:${drafts.length > 0 ? '' : ' []'}`);
  for (const line of drafts.flatMap(linesOf)) print(`    ${line}`);
}

function draftsOf(server: string, { tools, capabilities }: Survey): Draft[] {
  const pinned = [...new Map(tools.map((definition) => [nameOf(definition), definition]))]
    .filter(([name]) => name && !isReserved(name))
    .map(([name, definition]) => ({
      name: gateName(server, name),
      definition_sha256: hashJson(definition),
      definition,
    }));
  const reads = Object.entries(READS)
    .filter(([capability]) => capabilities.has(capability))
    .map(([, method]) => ({ name: gateName(server, toolOfMethod(method)) }));
  return [...pinned, ...reads];
}

/** Every rule asks, because what a server says of its own tools proves nothing. */
function linesOf({ name, definition_sha256: pin, definition }: Draft): string[] {
  const description = textAt(definition, 'description')?.trim().split(/\r?\n/) ?? [];
  const claim =
    at(definition, 'annotations', 'readOnlyHint') === true ? ' # the server calls it read-only' : '';
  return [
    ...description.map((line) => `# ${visible(line)}`.trimEnd()),
    `- name: ${/^[\w.-]+$/.test(name) ? name : yamlString(name)}`,
    ...(pin ? [`  definition_sha256: ${pin}`, '  on_mismatch: deny'] : []),
    `  require_approval: true${claim}`,
  ];
}

function yamlString(text: string): string {
  return visible(JSON.stringify(text));
}
