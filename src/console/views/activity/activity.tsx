import { ScrollText, SearchX } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { ShownReceipt } from '../../../wire/inspection/receipts.js';
import { useParameters } from '../../api/address.js';
import { Feed } from '../../components/feed.js';
import { Page } from '../../components/page.js';
import { Empty, Loaded } from '../../components/states.js';
import { Chains } from './chains.js';
import { ReceiptDialog } from './receipt-dialog.js';
import { ReceiptTable } from './receipt-table.js';
import { SearchForm } from './search-form.js';
import { useReceipts } from './use-receipts.js';
import './activity.css';

export function Activity(): ReactNode {
  const { q = '', decision = '', before = '' } = Object.fromEntries(useParameters());
  const search = { q, decision, before };
  const query = useReceipts(search);
  const [opened, setOpened] = useState<ShownReceipt>();
  return (
    <Page title="Activity" description="Every decision leaves a signed receipt in a hash chain.">
      <Chains shown={query.data?.receipts ?? []} onVerdict={query.refetch} />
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
