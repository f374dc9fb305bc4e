import { Type } from '@sinclair/typebox';
import { RE2JS } from 're2js';
import { integer, mapping, pattern } from '../../wire/fields.js';
import type { Json } from '../../wire/json.js';
import { quoted } from '../../wire/visible.js';
import {
  addFingerprints,
  FINGERPRINT_CAPACITY,
  fillOf,
  fingerprintOf,
  fingerprintsIn,
} from '../fingerprint-set.js';
import { callGuard, type Opinion, type RunFacts } from '../guard.js';
import { stringsOf } from '../text/strings.js';
import { toolList, toolMatcher } from '../tool-names.js';
import { viewsOfAll } from './argument-text.js';
import { argumentName, selectArgument } from './named-argument.js';
import { textsOfResult } from './result-text.js';

const TOKEN = /[A-Za-z0-9](?:[\w-]*[A-Za-z0-9])?/g;
/** A mapping may be keyed by identifiers. */
const WITH_KEYS = { keys: true };
const UNKNOWN = 'came from neither the user nor a trusted lookup';

export const referentialIntegrity = callGuard({
  description: 'Blocks an identifier that neither the user nor a trusted lookup introduced.',
  needsRun: true,
  options: mapping({
    args: Type.Array(argumentName('An argument that holds identifiers.'), {
      minItems: 1,
      description: 'The arguments that hold identifiers.',
    }),
    trusted: Type.Optional(toolList('The lookups whose results introduce identifiers.')),
    id_regex: Type.Optional(
      pattern('regex', (source) => RE2JS.compile(source), {
        description: 'A token that matches this is an identifier.',
      }),
    ),
    min_length: Type.Optional(
      integer({ minimum: 1, description: 'A token this long is an identifier, digit or not.' }),
    ),
  }),
  compile({ args: keys, trusted = [], id_regex, min_length }) {
    const isTrusted = toolMatcher(trusted);
    const isIdentifier = recogniserOf(id_regex, min_length);
    const identifiersIn = (texts: Iterable<string>): string[] => tokensOf(texts).filter(isIdentifier);
    const selectors = keys.map(selectArgument);

    return {
      watches: isTrusted,
      onInput(text) {
        const fingerprints = identifiersIn([text]).map(fingerprintOf);
        return (memory) => addFingerprints(memory, fingerprints);
      },
      onAllow({ actionId, tool, args }) {
        if (!isTrusted(tool)) return undefined;
        const asked = possibleEchoesOf(args);
        return (memory) => memory.set(`asked ${actionId}`, asked);
      },
      onResult({ actionId, tool, content, isError }) {
        if (!isTrusted(tool) || isError) return undefined;
        const found = identifiersIn(textsOfResult(content, WITH_KEYS))
          .slice(0, FINGERPRINT_CAPACITY)
          .map((id) => ({ exact: fingerprintOf(id), loose: looseFingerprintOf(id) }));
        return (memory, { isWithheld }) => {
          const asked = memory.get<number[]>(`asked ${actionId}`);
          if (!asked || isWithheld) return;
          const echoes = new Set(asked);
          addFingerprints(
            memory,
            found.filter(({ loose }) => !echoes.has(loose)).map(({ exact }) => exact),
          );
        };
      },
      judge({ args }) {
        const selections = selectors.map((select) => select(args));
        if (selections.some(({ misshapen }) => misshapen))
          return {
            objection: { reason: 'the arguments are not shaped so that their identifiers can be found' },
          };
        const identifiers = identifiersIn(
          stringsOf(
            selections.flatMap(({ values }) => values),
            WITH_KEYS,
          ),
        );
        const used = new Map(identifiers.map((id) => [fingerprintOf(id), id]));
        return (run) => judgeIdentifiers(used, run);
      },
    };
  },
});

function judgeIdentifiers(used: Map<number, string>, { memory, isForgotten }: RunFacts): Opinion {
  const isKnown = fingerprintsIn(memory);
  // All are looked up, so that a store which fetches what a run has read needs one run, and not one a page.
  const [id] = [...used].flatMap(([fingerprint, id]) => (isKnown(fingerprint) ? [] : id));
  if (id === undefined) return {};
  const problem =
    isForgotten || fillOf(memory) === 'full' ? 'is not among those that this run remembers' : UNKNOWN;
  return { objection: { reason: `an identifier ${problem}`, liveReason: `${quoted(id)} ${problem}` } };
}

function recogniserOf(regex: string | undefined, minLength: number | undefined): (token: string) => boolean {
  if (regex === undefined && minLength === undefined) return (token) => token.length >= 4 && /\d/.test(token);
  const expression = regex === undefined ? undefined : RE2JS.compile(regex);
  return (token) => token.length >= (minLength ?? 1) && (expression?.test(token) ?? true);
}

/** Full-width digits and invisible characters do not stop a token from being one. */
function plainOf(text: string): string {
  return text.replace(/[\p{Cf}\p{M}]/gu, '').normalize('NFKC');
}

function tokensOf(texts: Iterable<string>): string[] {
  const tokens = [...texts].flatMap((text) => plainOf(text).match(TOKEN) ?? []);
  return [...new Set(tokens)];
}

/** A lookup may repeat its query decoded, in another case or with other separators. */
function possibleEchoesOf(args: Json): number[] {
  const { views } = viewsOfAll(stringsOf(args, WITH_KEYS));
  return [...new Set([...views, ...tokensOf(views)].map(looseFingerprintOf))];
}

function looseFingerprintOf(text: string): number {
  return fingerprintOf(
    plainOf(text)
      .toLowerCase()
      .replace(/[^a-z0-9]/g, ''),
  );
}
