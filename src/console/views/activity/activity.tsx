import { ScrollText, SearchX } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { PAGE_SIZE } from '../../../wire/choices.js';
import type { ShownReceipt } from '../../../wire/inspection/receipts.js';
import { useParameters } from '../../api/address.js';
import { Feed } from '../../components/feed.js';
import { Empty, Loaded, Page } from '../../components/layout.js';
import { Chains } from './chains.js';
import { ReceiptDialog, ReceiptTable } from './receipts.js';
import './activity.css';
import { type UseQueryResult, useQuery } from '@tanstack/react-query';
import { Search as SearchIcon } from 'lucide-react';
import type { ReceiptList } from '../../../wire/inspection/receipts.js';
import { setParameters } from '../../api/address.js';
import { get } from '../../api/client.js';
import { Button } from '../../components/button.js';
import { DECISION_TONES } from './receipts.js';

export function Activity(): ReactNode {
  const { q = '', decision = '', before = '' } = Object.fromEntries(useParameters());
  const search = { q, decision, before };
  const query = useReceipts(search);
  const [opened, setOpened] = useState<ShownReceipt>();
  return (
    <Page title="Activity" description="Every decision leaves a signed receipt in a hash chain.">
      <Chains shown={query.data?.receipts ?? []} onChange={query.refetch} />
      <SearchForm search={search} onRepeat={query.refetch} />
      {query.data?.isDeep && !before && (
        <p className="notice" data-tone="neutral" role="status">
          This search reached far back, so it does not update live. Search again for newer receipts.
        </p>
      )}
      <Loaded query={query}>
        {({ receipts, next }) => (
          <Feed
            key={JSON.stringify(search)}
            title="Receipts"
            rows={receipts}
            next={next}
            keyOf={({ chain, sequence }) => `${chain}.${sequence}`}
            isHeld={opened !== undefined}
          >
            {(rows) =>
              rows.length > 0 ? (
                <ReceiptTable receipts={rows} onOpen={setOpened} />
              ) : q || decision || before ? (
                <Empty icon={SearchX} title={before ? 'No older receipt matches' : 'No receipt matches'}>
                  Receipts hold tools, agents, ids, rules and reasons, but never an argument’s value.
                </Empty>
              ) : (
                <Empty icon={ScrollText} title="No receipts yet">
                  The first appears as soon as an agent asks.
                </Empty>
              )
            }
          </Feed>
        )}
      </Loaded>
      {opened && <ReceiptDialog receipt={opened} onClose={() => setOpened(undefined)} />}
    </Page>
  );
}

function SearchForm({ search, onRepeat }: { search: Search; onRepeat: () => void }): ReactNode {
  const [draft, setDraft] = useState({ over: search.q, text: search.q });
  if (draft.over !== search.q) setDraft({ over: search.q, text: search.q });

  function find(text: string, decision: string): void {
    const q = text.trim();
    if (q === search.q && decision === search.decision && !search.before) onRepeat();
    else setParameters({ q, decision, before: undefined });
  }
  return (
    <search>
      <form
        className="receipt-search"
        onSubmit={(event) => {
          event.preventDefault();
          find(draft.text, search.decision);
        }}
      >
        <input
          type="search"
          aria-label="Search receipts"
          placeholder="Tool, agent, run, action id, rule or reason"
          value={draft.text}
          onChange={({ target: { value } }) => {
            setDraft({ ...draft, text: value });
            if (value === '') find('', search.decision);
          }}
        />
        <select
          aria-label="Decision"
          value={search.decision}
          onChange={({ target }) => find(draft.text, target.value)}
        >
          <option value="">All decisions</option>
          {Object.keys(DECISION_TONES).map((decision) => (
            <option key={decision}>{decision}</option>
          ))}
        </select>
        <Button type="submit" icon={SearchIcon}>
          Search
        </Button>
      </form>
    </search>
  );
}

const SHALLOW_REQUESTS = 5;

type Search = Record<'q' | 'decision' | 'before', string>;

interface ReceiptPage extends ReceiptList {
  /** The search took too many requests to be repeated at every event. */
  isDeep: boolean;
}

function useReceipts(search: Search): UseQueryResult<ReceiptPage> {
  return useQuery({
    queryKey: ['receipts', search],
    queryFn: ({ signal }) => findReceipts(search, signal),
    staleTime: ({ state }) => (search.before || state.data?.isDeep ? 'static' : 0),
    gcTime: 0,
  });
}

/** Each request scans a limited stretch. This sends a few to fill a page, and more until one receipt matches. */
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
