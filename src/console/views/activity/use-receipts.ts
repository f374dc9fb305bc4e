import { type UseQueryResult, useQuery } from '@tanstack/react-query';
import type { ReceiptList } from '../../../wire/inspection/receipts.js';
import { get } from '../../api/client.js';

const PAGE_SIZE = 50;
const SHALLOW_REQUESTS = 5;

export type Search = Record<'q' | 'decision' | 'before', string>;

interface ReceiptPage extends ReceiptList {
  /** It took too many requests to repeat at every event. */
  isDeep: boolean;
}

export function useReceipts(search: Search): UseQueryResult<ReceiptPage> {
  return useQuery({
    queryKey: ['receipts', search],
    queryFn: ({ signal }) => findReceipts(search, signal),
    staleTime: ({ state }) => (search.before || state.data?.isDeep ? 'static' : 0),
    gcTime: 0,
  });
}

/** The gate scans a bounded stretch for each request. A few go to fill a page, and any number to find a match. */
async function findReceipts(search: Search, signal: AbortSignal): Promise<ReceiptPage> {
  const receipts: ReceiptList['receipts'] = [];
  let before = search.before;
  for (let requests = 1; ; requests += 1) {
    signal.throwIfAborted();
    const limit = PAGE_SIZE - receipts.length;
    const { receipts: found, next } = await get<ReceiptList>('/operator/receipts', {
      ...search,
      before,
      limit,
    });
    receipts.push(...found);
    const enough = requests < SHALLOW_REQUESTS ? PAGE_SIZE : 1;
    if (!next || receipts.length >= enough) return { receipts, next, isDeep: requests > SHALLOW_REQUESTS };
    before = next;
  }
}
