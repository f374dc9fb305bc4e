import { Command, InvalidArgumentError } from 'commander';
import type { OperatorOptions } from '../operator/access.js';
import { findAccess } from '../operator/access.js';
import { type Decision, sendDecision } from '../operator/client.js';
import { SallyportError } from '../wire/errors.js';
import { visible } from '../wire/visible.js';
import { withOperatorOptions } from './options.js';
import { print, printJson } from './print.js';

type Options = OperatorOptions & Pick<Decision, 'note' | 'revision'>;

const PAST_TENSE = { approve: 'approved', deny: 'denied' } as const;

/** What `approve` and `deny` share: all but their descriptions. */
export function decisionCommand(verb: Decision['verb'], revisionDefault: string): Command {
  const command = new Command(verb)
    .argument('<id>', 'the action, as `sallyport pending` lists it')
    .option('--note <text>', 'words that the agent receives with the decision')
    .option(
      '--revision <number>',
      `the showing that you judged (default: ${revisionDefault})`,
      parseRevision,
    );
  return withOperatorOptions(command).action((id: string, options: Options) => decide(verb, id, options));
}

function parseRevision(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError('It must be a whole number, 1 or more.');
  return Number(text);
}

async function decide(verb: Decision['verb'], actionId: string, options: Options): Promise<void> {
  const { note, revision, json } = options;
  const { answer, counted } = await sendDecision(findAccess(options), { verb, actionId, note, revision });
  const outcome = `${PAST_TENSE[verb]} ${visible(actionId)}`;
  if (json) printJson(answer);
  else if (counted) print(outcome);
  if (counted) return;

  const help = answer.state === 'pending' ? '\n  see it as it now stands with `sallyport pending`' : '';
  throw new SallyportError(
    'conflict',
    `could not ${verb} ${visible(`${actionId}: ${answer.reason}`)}${help}`,
  );
}
