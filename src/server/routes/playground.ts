import { RuleListSchema, TrialSchema } from '../../wire/inspection/playground.js';
import { TryRequestSchema } from '../../wire/inspection/queries.js';
import { route } from '../route.js';
import { askOf } from './ask.js';

export const tryCall = route({
  name: 'tryCall',
  summary: 'See what the gate would decide now, and change nothing',
  method: 'POST',
  path: '/operator/try',
  access: 'operator',
  input: TryRequestSchema,
  maxBodyBytes: (settings) => settings.maxBodyBytes,
  output: TrialSchema,
  statuses: { 200: 'The decision, with each check.' },
  async handle({ input: { caller, agent, ...call } }, { engine }) {
    // A caller always asks under its own name.
    const asked = askOf({ ...call, agent: caller ?? agent }, caller);
    return { status: 200, body: await engine.call('tryCall', asked) };
  },
});

export const listRules = route({
  name: 'listRules',
  summary: "List the policy's rules and callers",
  method: 'GET',
  path: '/operator/tools',
  access: 'operator',
  output: RuleListSchema,
  statuses: { 200: 'In the order of the config.' },
  handle: async (_, { engine }) => ({ status: 200, body: await engine.call('listRules') }),
});
