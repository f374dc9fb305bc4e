import pg from 'pg';
import { configOf, endOrCut, failureOf, type Server, type Sql, settingsOf, sqlOn } from './driver.js';

/** A connection with one owner, who makes another when it breaks. */
export interface Session {
  sql: Sql;
  isOpen(): boolean;
  onNotification(listener: (payload: string | undefined) => void): void;
  /** Never fails, and never waits long. */
  end(): Promise<void>;
}

export async function openSession(server: Server): Promise<Session> {
  const client = new pg.Client(configOf(server));
  let isOpen = true;
  client.on('error', () => {
    isOpen = false;
  });
  const session: Session = {
    sql: sqlOn(client),
    isOpen: () => isOpen,
    onNotification: (listener) => client.on('notification', ({ payload }) => listener(payload)),
    async end() {
      isOpen = false;
      await endOrCut(client.end(), [client]);
    },
  };
  try {
    await client.connect();
    await client.query(settingsOf(server));
    return session;
  } catch (error) {
    await session.end();
    throw failureOf(error);
  }
}
