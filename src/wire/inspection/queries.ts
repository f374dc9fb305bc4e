import { type TOptional, type TString, Type } from '@sinclair/typebox';
import { ACTION_STATES } from '../action.js';
import { LIMITS } from '../limits.js';
import { requestedOneOf } from '../one-of.js';
import { AskRequestSchema } from '../requests.js';
import { TREND_WINDOWS } from './counts.js';

const text = (description: string, maxLength: number = LIMITS.nameLength): TOptional<TString> =>
  Type.Optional(
    Type.String({ description, maxLength, 'x-expected': `a string of at most ${maxLength} characters` }),
  );
const limit = (byDefault: string): TOptional<TString> =>
  Type.Optional(
    Type.String({
      pattern: '^([1-9][0-9]{0,2}|1000)$',
      description: `The most on one page. Default ${byDefault}.`,
      'x-expected': 'a whole number from 1 to 1000',
    }),
  );

export const PAGE_SIZE = 50;

const Cursor = text('The `next` of the page before.', LIMITS.pathLength);
const Caller = text('The name of a caller token. Leave it out for the shared token.');
const PAGING = { limit: limit(String(PAGE_SIZE)), before: Cursor };

export const PendingQuerySchema = Type.Object({ limit: limit('all that fit'), after: Cursor });

export const ActionQuerySchema = Type.Object({
  state: Type.Optional(requestedOneOf(ACTION_STATES, 'Only actions in this state.')),
  tool: text('Only calls of this tool.'),
  agent: text("Only this agent's calls."),
  ...PAGING,
});

export const TrendQuerySchema = Type.Object({
  window: Type.Optional(requestedOneOf(TREND_WINDOWS, 'Default `24h`.')),
});

export const RunsQuerySchema = Type.Object(PAGING);

export const RunQuerySchema = Type.Object({ caller: Caller, ...PAGING });

export const ReceiptQuerySchema = Type.Object({
  q: text('Text to find in any value, in any letter case.'),
  decision: text('Only receipts with this `decision`.'),
  ...PAGING,
});

const { action_id, mode, wait, expires_at, ...CALL } = AskRequestSchema.properties;

export const TryRequestSchema = Type.Object({ ...CALL, caller: Caller }, { additionalProperties: false });
