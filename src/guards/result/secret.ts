import { mapping } from '../../wire/fields.js';
import type { GuardedCall, Objection } from '../guard.js';
import { resultGuard } from '../guard.js';
import { stringsOf } from '../text/strings.js';
import { decodedViews } from '../text/views.js';
import { maskSecrets } from './mask.js';
import { MASK } from './secret-shapes.js';

const WRITE_BACK =
  'the arguments hold the mask that stood for a secret in a result, and writing it would destroy the real value; leave that part out and change only the rest';

export const secret = resultGuard({
  description: 'Masks credentials in a result, and stops a call that would write the mask back.',
  options: mapping({}),
  compile: () => ({
    phase: 'mask',
    judge({ content }) {
      const masked = maskSecrets(content);
      return masked === content
        ? undefined
        : { verdict: 'redact', reason: 'credentials in the result were masked', content: masked };
    },
    calls: { judge: refuseWriteBack },
  }),
});

function refuseWriteBack({ args }: GuardedCall): Objection | undefined {
  const { views } = decodedViews(stringsOf(args, { keys: true }).join('\n'));
  return views.some((view) => view.includes(MASK)) ? { reason: WRITE_BACK } : undefined;
}
