import { formatPath, type Path } from './yaml/problem.js';

/** What draftcat reads for its pipelines and other parts, none of which bears on a tool call. */
const DRAFTCAT_KEYS = new Set([
  'pipelines',
  'models',
  'provider',
  'roles',
  'budgets',
  'relay',
  'observability',
]);

export function isDraftcatKey(path: Path): boolean {
  return DRAFTCAT_KEYS.has(formatPath(path));
}
