import type { Path } from '../../wire/fields.js';
import { formatPath } from '../yaml/problem.js';

/** What draftcat reads for its pipelines and other parts, which Sallyport does not have. */
const DRAFTCAT_KEYS = new Set([
  'approval_policy',
  'budgets',
  'gmail',
  'gohighlevel',
  'model_policy',
  'models',
  'observability',
  'pipelines',
  'provider',
  'receipts',
  'relay',
  'roles',
  'voice',
  'telegram.secrets_file',
  'timeouts.ai_call',
  'timeouts.pipeline_total',
]);

export function isDraftcatKey(path: Path): boolean {
  return DRAFTCAT_KEYS.has(formatPath(path));
}
