import { type UseQueryResult, useQuery } from '@tanstack/react-query';
import type { ReceiptList } from '../../../wire/inspection/receipts.js';
import { get } from '../../api/client.js';

const PAGE_SIZE = 50;

export type Search = Record<'q' | 'decision' | 'before', string>;

interface ReceiptPage extends ReceiptList {
  /** It took more than one request, which is too much to repeat at every event. */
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

/** The gate scans a bounded stretch for each request, so this goes on until a stretch has a match. */
async function findReceipts(search: Search, signal: AbortSignal): Promise<ReceiptPage> {
  const stretch = (before: string): Promise<ReceiptList> =>
    get('/operator/receipts', { ...search, before, limit: PAGE_SIZE });
  let page = { ...(await stretch(search.before)), isDeep: false };
  while (page.receipts.length === 0 && page.next) {
    signal.throwIfAborted();
    page = { ...(await stretch(page.next)), isDeep: true };
  }
  return page;
}
