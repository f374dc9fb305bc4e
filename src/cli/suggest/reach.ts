/** An edit under a YAML anchor changes every place that repeats it. */
import { isDeepStrictEqual } from 'node:util';
import type { Config } from '../../policy/config/schema.js';
import type { Edit } from './edits.js';

type Place = string[];

interface Reach {
  /** The other rules that change too. */
  also: string[];
  /** Whether it changes more than the approvals speak for. */
  overreaches: boolean;
}

/**
 * Only a shell's allow list may be shared, since a command does the same whichever tool runs it.
 * A folder that was approved for reading says nothing about writing.
 */
export function reachOf(before: Config, after: Config, edits: Edit[]): Reach {
  const meant = edits.map(({ path }) => path.map(String));
  const others = changesBetween(before, after).filter(
    (place) => !meant.some((path) => startsWith(path, place) || startsWith(place, path)),
  );
  const ruleAt = (place: Place): Config['tool_gate']['tools'][number] | undefined =>
    startsWith(place, ['tool_gate', 'tools']) ? before.tool_gate.tools[Number(place[2])] : undefined;
  const isOpenShell = (place: Place): boolean =>
    startsWith(place.slice(5), ['shell', 'allow']) && ruleAt(place)?.risk !== 'high';
  const names = others.map((place) => ruleAt(place)?.name ?? ruleAt(place)?.match ?? place.join('.'));
  return {
    also: [...new Set(names)],
    overreaches: others.length > 0 && ![...meant, ...others].every(isOpenShell),
  };
}

function changesBetween(before: unknown, after: unknown, place: Place = []): Place[] {
  if (isDeepStrictEqual(before, after)) return [];
  if (!isTree(before) || !isTree(after)) return [place];
  return Object.keys({ ...before, ...after }).flatMap((key) =>
    changesBetween(before[key], after[key], [...place, key]),
  );
}

function isTree(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null;
}

function startsWith(place: Place, start: Place): boolean {
  return start.every((step, index) => step === place[index]);
}
