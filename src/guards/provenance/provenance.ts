import type { Json } from '../../wire/json.js';
import { textsOfResult } from '../call/result-text.js';
import { callGuard, type RunFacts } from '../guard.js';
import { approvedIntentKey, approvedUseKey } from './approvals.js';
import { compileDestinations } from './destinations.js';
import { MOST_NAMED, objectionTo } from './explain.js';
import { compileIntents, intentsShownBy } from './intent.js';
import { compileKnown } from './known.js';
import { ProvenanceOptions } from './options.js';
import { noteResultValues, noteSent, noteUserValues, originsIn } from './origins.js';
import { valuesInProse } from './prose.js';
import { exposureOf, noteUntrusted } from './sightings.js';
import { compileSources } from './sources.js';

/** Set in the run's memory once the user has said something. */
const HAS_USER_INPUT = 'has input';

export const provenance = callGuard({
  description: 'Once a run has read untrusted text, asks about a destination that has no trusted origin.',
  needsRun: true,
  options: ProvenanceOptions,
  compile(options) {
    const kinds = new Set(Object.values(options.destinations).flatMap((args) => Object.values(args)));
    const destinationsOf = compileDestinations(options.destinations);
    const readResult = compileSources(options.trusted, kinds);
    const isKnown = compileKnown(options.known);
    const intents = compileIntents(options.intent);

    return {
      onInput(text) {
        const noteValues = noteUserValues(valuesInProse([text], kinds));
        const shown = intentsShownBy(text, intents);
        return (memory) => {
          if (text.trim() !== '') memory.set(HAS_USER_INPUT, true);
          noteValues(memory);
          for (const { key } of shown) memory.set(key, true);
        };
      },

      onUntrustedInput(text) {
        const noteText = noteUntrusted(undefined, [text]);
        return (memory, { nowMs }) => noteText(memory, nowMs);
      },

      onAllow(call) {
        const destinations = destinationsOf(call);
        const noteArguments = noteSent(sentTextsOf(call.args), destinations.found);
        return (memory, { byHuman, unreported, nowMs }) => {
          // The agent acts on a prompt that the gate was not shown, and later input does not undo that.
          if (!memory.get(HAS_USER_INPUT) && !exposureOf(memory)) noteUntrusted(undefined, [])(memory, nowMs);
          if (isExposed({ memory, unreported })) noteArguments(memory);
          if (!byHuman) return;
          const hasOrigin = originsIn(memory);
          const strangers = destinations.found.filter((value) => !isKnown(value) && !hasOrigin(value));
          for (const destination of strangers.slice(0, MOST_NAMED))
            memory.set(approvedUseKey(call.tool, destination), true);
          memory.set(approvedIntentKey(call, destinations), true);
        };
      },

      onResult(result) {
        const { values, isUntrusted } = readResult(result);
        const noteValues = noteResultValues(values);
        const noteText =
          isUntrusted && noteUntrusted(result.tool, textsOfResult(result.content, { keys: true }));
        return (memory, { nowMs, isWithheld, isForgotten }) => {
          // A forgotten run no longer knows what the agent sent, so any value may be an echo.
          if (!isWithheld && !isForgotten) noteValues(memory);
          if (noteText) noteText(memory, nowMs);
        };
      },

      judge(call) {
        const destinations = destinationsOf(call);
        const { found, unreadable } = destinations;
        const unknown = found.filter((destination) => !isKnown(destination));
        const needed = intents.filter(({ appliesTo }) => appliesTo(call.tool));
        if (unknown.length + unreadable.length + needed.length === 0) return undefined;
        const intentKey = approvedIntentKey(call, destinations);

        return (run) => {
          if (!run.isForgotten && !isExposed(run)) return {};
          const { memory } = run;
          const hasOrigin = originsIn(memory);
          const strangers = unknown.filter(
            (destination) => !hasOrigin(destination) && !memory.get(approvedUseKey(call.tool, destination)),
          );
          const unshown = needed.filter(({ key }) => !memory.get(key) && !memory.get(intentKey));
          return { objection: objectionTo({ strangers, unreadable, unshown }, run) };
        };
      },
    };
  },
});

/** The values first and by themselves, so that neighbouring ones stand side by side. */
function sentTextsOf(args: Json): string[] {
  return [...new Set([false, true].flatMap((keys) => textsOfResult(args, { keys })))];
}

/** A run is clean only while all that it has read, its prompt included, is known to be trusted. */
function isExposed({ memory, unreported }: Pick<RunFacts, 'memory' | 'unreported'>): boolean {
  return unreported.length > 0 || exposureOf(memory) !== undefined || !memory.get(HAS_USER_INPUT);
}
