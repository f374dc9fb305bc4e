import { ActionListSchema } from '../../wire/inspection/actions.js';
import { CountsSchema, TrendSchema } from '../../wire/inspection/counts.js';
import { ActionHistorySchema } from '../../wire/inspection/history.js';
import {
  ActionQuerySchema,
  PAGE_SIZE,
  ReceiptQuerySchema,
  RunQuerySchema,
  RunsQuerySchema,
  TrendQuerySchema,
} from '../../wire/inspection/queries.js';
import { ChainReportSchema, ReceiptListSchema } from '../../wire/inspection/receipts.js';
import { RunDetailSchema, RunListSchema } from '../../wire/inspection/runs.js';
import { type JsonResponse, route } from '../route.js';

const READING = { method: 'GET', access: 'operator' } as const;

export const listActions = route({
  ...READING,
  name: 'listActions',
  summary: 'List actions',
  path: '/operator/actions',
  input: ActionQuerySchema,
  output: ActionListSchema,
  statuses: { 200: 'Newest first.' },
  handle: ({ input: { state, tool, agent, ...page } }, { engine }) =>
    found(engine.call('listActions', { state, tool, agent, ...pagingOf(page) })),
});

export const actionHistory = route({
  ...READING,
  name: 'showHistory',
  summary: "See an action's steps, and why it stands where it does",
  path: '/operator/actions/:id/history',
  output: ActionHistorySchema,
  statuses: { 200: 'The history. It holds no argument value.' },
  handle: ({ id }, { engine }) => found(engine.call('actionHistory', { actionId: id })),
});

export const counts = route({
  ...READING,
  name: 'showCounts',
  summary: 'Count the actions in each state, and what waits at each rule',
  path: '/operator/counts',
  output: CountsSchema,
  statuses: { 200: 'The counts.' },
  handle: (_, { engine }) => found(engine.call('counts')),
});

export const trend = route({
  ...READING,
  name: 'showTrend',
  summary: 'Count actions over time',
  path: '/operator/trend',
  input: TrendQuerySchema,
  output: TrendSchema,
  statuses: { 200: 'The counts.' },
  handle: ({ input: { window = '24h' } }, { engine }) => found(engine.call('trend', { window })),
});

export const listRuns = route({
  ...READING,
  name: 'listRuns',
  summary: 'List runs',
  path: '/operator/runs',
  input: RunsQuerySchema,
  output: RunListSchema,
  statuses: { 200: 'The most recently active first.' },
  handle: ({ input }, { engine }) => found(engine.call('listRuns', pagingOf(input))),
});

export const showRun = route({
  ...READING,
  name: 'showRun',
  summary: "See a run's calls and budgets",
  path: '/operator/runs/:run_id',
  input: RunQuerySchema,
  output: RunDetailSchema,
  statuses: { 200: 'The run.' },
  refusals: { 404: 'This caller has no such run.' },
  handle: ({ id, input }, { engine }) =>
    found(engine.call('runDetail', { run: { runId: id, caller: input.caller }, ...pagingOf(input) })),
});

export const listReceipts = route({
  ...READING,
  name: 'listReceipts',
  summary: 'List or search receipts',
  path: '/operator/receipts',
  input: ReceiptQuerySchema,
  output: ReceiptListSchema,
  statuses: { 200: 'Newest first.' },
  handle: ({ input: { q, decision, ...page } }, { engine }) =>
    found(engine.call('listReceipts', { text: q?.trim(), decision, ...pagingOf(page) })),
});

export const chain = route({
  ...READING,
  name: 'showChains',
  summary: 'See how far the chains of receipts are verified',
  path: '/operator/chain',
  output: ChainReportSchema,
  statuses: { 200: "Each writer's chain." },
  handle: (_, { engine }) => found(engine.call('chainReport')),
});

export const verifyChains = route({
  method: 'POST',
  access: 'operator',
  name: 'verifyChains',
  summary: 'Verify the chains of receipts again, from their starts',
  path: '/operator/chain/verify',
  output: ChainReportSchema,
  statuses: { 200: "Each writer's chain, as far as the new pass has got." },
  handle: (_, { engine }) => found(engine.call('verifyAfresh')),
});

function pagingOf({ limit, before }: { limit?: string; before?: string }): { limit: number; after?: string } {
  return { limit: Number(limit ?? PAGE_SIZE), after: before };
}

async function found(body: Promise<object>): Promise<JsonResponse> {
  return { status: 200, body: await body };
}
