import { hashJson } from '../../wire/hash.js';
import type { JsonObject } from '../../wire/json.js';
import { visible } from '../../wire/visible.js';
import { gateName, isReserved, nameOf, toolOfMethod } from './catalog.js';
import { at, textAt } from './json-path.js';
import type { Survey } from './survey.js';

const READS = { resources: 'resources/read', prompts: 'prompts/get' };

interface Draft {
  name: string;
  definition_sha256?: string;
  definition?: JsonObject;
}

export function draftsOf(server: string, { tools, capabilities }: Survey): Draft[] {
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

/** Gives the drafts as the lines of a config file. */
export function draftLines(drafts: Draft[]): string[] {
  return [
    '# Read each description, delete the tools that you do not need, and relax the rest.',
    'tool_gate:',
    '  enabled: true',
    `  tools:${drafts.length > 0 ? '' : ' []'}`,
    ...drafts.flatMap(linesOf).map((line) => `    ${line}`),
  ];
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
