import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { onTestFinished } from 'vitest';

/** The first thing that the database says of a batch's locks, once it has granted them. */
export const LOCKS_TAKEN = 'SELECT 1';

/** Stands between a store and the test's own database, to count what passes or to lose it. */
export async function startRelay(databaseUrl: string) {
  const url = new URL(databaseUrl);
  const target = { host: url.hostname, port: Number(url.port), noDelay: true };
  const sockets = new Set<Socket>();
  const relay = {
    /** While set, nothing passes either way, and no connection ends. */
    isHung: false,
    /** Hangs in place of passing on an answer with this text. */
    hangAfter: '',
    /** Cuts the connection in place of passing on the next answer with this text. */
    cutAt: '',
    /** Drops each notification that comes alone, as those to an idle listener do. */
    dropsNotifications: false,
    dropped: 0,
    /** Holds each answer back, so that whatever is sent without waiting for it counts as the same trip. */
    delayMs: 0,
    roundTrips: 0,
    answerBytes: 0,
  };

  const server = createServer({ noDelay: true, allowHalfOpen: true }, (client) => {
    const database = connect(target);
    let isAnswered = true;
    for (const [socket, other] of [
      [client, database],
      [database, client],
    ]) {
      sockets.add(socket);
      socket.on('error', () => {}).on('close', () => relay.isHung || other.destroy());
    }
    client.on('data', (bytes) => {
      if (isAnswered) relay.roundTrips += 1;
      isAnswered = false;
      if (!relay.isHung) database.write(bytes);
    });
    database.on('data', (bytes) => {
      relay.answerBytes += bytes.length;
      const pass = () => {
        isAnswered = true;
        client.write(bytes);
      };
      if (relay.hangAfter && bytes.includes(relay.hangAfter)) relay.isHung = true;
      if (relay.isHung) return;
      if (relay.cutAt && bytes.includes(relay.cutAt)) {
        relay.cutAt = '';
        client.destroy();
      } else if (relay.dropsNotifications && isNotification(bytes)) relay.dropped += 1;
      else if (relay.delayMs) setTimeout(pass, relay.delayMs);
      else pass();
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  /** Ends every connection, and lets new ones through. */
  const cut = () => {
    Object.assign(relay, { isHung: false, hangAfter: '' });
    for (const socket of sockets) socket.destroy();
  };
  onTestFinished(() => {
    server.close();
    cut();
  });
  url.port = String((server.address() as AddressInfo).port);
  return Object.assign(relay, { url: url.href, cut });
}

function isNotification(bytes: Buffer) {
  return (
    bytes.length > 5 && bytes.toString('latin1', 0, 1) === 'A' && bytes.readInt32BE(1) + 1 === bytes.length
  );
}
