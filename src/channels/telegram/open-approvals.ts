import type { PendingApproval } from '../../wire/answer.js';
import type { PendingList } from '../../wire/inspection/actions.js';
import type { Bot } from './bot.js';

/** Oldest first, and a page at a time, because their arguments together can be very large. */
export async function* openApprovals({ engine }: Bot): AsyncIterable<PendingApproval<string>> {
  let page: PendingList<string> | undefined;
  do {
    page = await engine.call('pendingPage', { after: page?.next });
    yield* page.pending;
  } while (page.next);
}
