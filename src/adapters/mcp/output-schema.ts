import { runInNewContext } from 'node:vm';
import { type Json, type JsonObject, toPlain } from '../../wire/json.js';

/** The schema is the server's, and one of its patterns could run for ever. */
const CHECK_MS = 2000;

/**
 * Whether a client that accepts `original` under a tool's `outputSchema` could reject `shown`. The official
 * clients check formats too, and differ in their dialect, so both dialects are tried.
 */
export async function breaksSchema(schema: JsonObject, original: Json, shown: Json): Promise<boolean> {
  // Few results need these, and they are slow to load.
  const [{ Ajv }, { Ajv2020 }, { default: formats }] = await Promise.all([
    import('ajv'),
    import('ajv/dist/2020.js'),
    import('ajv-formats'),
  ]);
  const verdicts = [Ajv, Ajv2020].flatMap((Dialect) => {
    const ajv = formats.default(new Dialect({ strict: false, validateSchema: false, logger: false }));
    function check(): boolean {
      const accepts = ajv.compile({ ...(toPlain(schema) as object), $async: false });
      return accepts(toPlain(original)) && !accepts(toPlain(shown));
    }
    try {
      return [runInNewContext('check()', { check }, { timeout: CHECK_MS }) as boolean];
    } catch {
      return [];
    }
  });
  return verdicts.length === 0 || verdicts.includes(true);
}
