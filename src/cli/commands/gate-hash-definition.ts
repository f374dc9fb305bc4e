import { buffer } from 'node:stream/consumers';
import { Command } from 'commander';
import { readText } from '../../policy/config/read-text.js';
import { SallyportError } from '../../wire/errors.js';
import { hashJson } from '../../wire/hash.js';
import { jsonOption, objectFrom } from '../options.js';
import { print, printJson } from '../print.js';

export function gateHashDefinitionCommand(): Command {
  return new Command('hash-definition')
    .description("print the `definition_sha256` that pins a tool's definition")
    .argument('<file>', 'a JSON file with the definition, or - for standard input')
    .addOption(jsonOption())
    .action(hashDefinition);
}

async function hashDefinition(file: string, { json }: { json?: boolean }): Promise<void> {
  const piped = file === '-' ? await buffer(process.stdin) : undefined;
  const source = piped ? 'standard input' : file;
  const definition = objectFrom(source, () => readText(source, piped));
  if (!definition?.size)
    throw new SallyportError(
      'bad_input',
      `${source}: an empty definition counts as missing, so it cannot be pinned`,
    );
  if (json) printJson({ definition_sha256: hashJson(definition) });
  else print(hashJson(definition));
}
