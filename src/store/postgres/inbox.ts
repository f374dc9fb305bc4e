import type { Listener } from '../store.js';
import { type Bookmark, CHANNEL, newsSince } from './announcements.js';
import type { Server } from './driver.js';
import { openSession, type Session } from './session.js';

export interface Inbox {
  listen(listener: Listener): void;
  close(): Promise<void>;
}

const POLL_MS = 1000;

/** Reads the announcements of others, on a connection of its own that is made for the first listener. */
export function openInbox(server: Server, reader: string, start: Bookmark): Inbox {
  const listeners: Listener[] = [];
  let bookmark = start;
  let session: Session | undefined;
  let reading: Promise<void> | undefined;
  let poll: NodeJS.Timeout | undefined;
  let isDue = false;
  let wasCutOff = false;
  let isClosed = false;

  function wake(): void {
    isDue = true;
    if (!isClosed) reading ??= readWhileDue();
  }

  async function readWhileDue(): Promise<void> {
    do {
      isDue = false;
      await readNews().catch(() => {
        wasCutOff = true;
        return session?.end();
      });
    } while (isDue && !isClosed);
    reading = undefined;
  }

  async function readNews(): Promise<void> {
    if (!session?.isOpen()) {
      wasCutOff ||= session !== undefined;
      session = await openSession(server);
      session.onNotification((sender) => sender === reader || wake());
      await session.sql(`LISTEN ${CHANNEL}`);
    }
    const news = await newsSince(session.sql, bookmark, reader);
    bookmark = news.bookmark;
    if (isClosed) return;
    for (const message of news.messages) for (const listener of listeners) listener.heard(message);
    if (news.hasGap || wasCutOff) for (const listener of listeners) listener.missed();
    wasCutOff = false;
  }

  return {
    listen(listener) {
      listeners.push(listener);
      poll ??= setInterval(wake, POLL_MS).unref();
      wake();
    },
    async close() {
      isClosed = true;
      clearInterval(poll);
      await session?.end();
      // It may have been connecting.
      await reading;
      await session?.end();
    },
  };
}
