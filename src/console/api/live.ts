import { useEffect, useEffectEvent, useState } from 'react';
import type { Update } from '../../wire/inspection/counts.js';
import { queryClient } from './client.js';
import { readSession } from './queries.js';

const REFRESH_GAP_MS = 500;
const FIRST_RETRY_MS = 500;
const LAST_RETRY_MS = 5000;

export type Connection = 'connecting' | 'live' | 'reconnecting' | 'paused';

const listeners = new Set<(update: Update) => void>();
let stale = false;
let refreshing = false;

/** Calls `listener` with each batch of committed events. Queries need no listener: they refetch anyway. */
export function useUpdates(listener: (update: Update) => void): void {
  const onUpdate = useEffectEvent(listener);
  useEffect(() => {
    const forward = (update: Update): void => onUpdate(update);
    listeners.add(forward);
    return () => void listeners.delete(forward);
  }, []);
}

/** Holds the one event stream for as long as the caller is mounted. */
export function useConnection(): Connection {
  const [connection, setConnection] = useState<Connection>('connecting');
  useEffect(() => connect(setConnection), []);
  return connection;
}

function connect(report: (connection: Connection) => void): () => void {
  let source: EventSource | undefined;
  let retry: number | undefined;
  let retryMs = FIRST_RETRY_MS;

  function open(): void {
    source = new EventSource('/operator/events');
    source.addEventListener('open', () => {
      retryMs = FIRST_RETRY_MS;
      report('live');
      void refresh();
    });
    source.addEventListener('update', ({ data }) => {
      const update: Update = JSON.parse(data);
      for (const listener of listeners) listener(update);
      void refresh();
    });
    // EventSource gives up for good on any status but 200, and hides which it was. So the retry is
    // ours, and asking for the session is what notices a 401.
    source.addEventListener('error', () => {
      close();
      report('reconnecting');
      readSession().catch(() => undefined);
      retry = window.setTimeout(open, retryMs);
      retryMs = Math.min(retryMs * 2, LAST_RETRY_MS);
    });
  }

  function close(): void {
    source?.close();
    clearTimeout(retry);
  }

  /** A browser allows six connections to one host, so tabs that nobody sees must not hold any. */
  function followVisibility(): void {
    close();
    report(document.hidden ? 'paused' : 'connecting');
    if (!document.hidden) open();
  }

  followVisibility();
  document.addEventListener('visibilitychange', followVisibility);
  return () => {
    close();
    document.removeEventListener('visibilitychange', followVisibility);
  };
}

/** Refetches what is on screen. It runs one round at a time and rests after each, however fast events come. */
async function refresh(): Promise<void> {
  stale = true;
  if (refreshing) return;
  refreshing = true;
  while (stale) {
    // A request that is under way may have been answered before the event, so another round must follow.
    stale = queryClient.isFetching() > 0;
    await queryClient.invalidateQueries(undefined, { cancelRefetch: false });
    await new Promise((resolve) => setTimeout(resolve, REFRESH_GAP_MS));
  }
  refreshing = false;
}
