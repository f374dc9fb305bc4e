import type { Socket } from 'node:net';
import type { FastifyInstance } from 'fastify';
import type { Services } from './route.js';

const IDLE_CHECK_MS = 50;

/** On `close()`, answers the held requests and lets those under way finish, within the shutdown grace. */
export function drainOnClose(server: FastifyInstance, services: Services): void {
  const { server: http } = server;
  const sockets = new Set<Socket>();
  http.on('connection', (socket) => {
    sockets.add(socket);
    socket.once('close', () => sockets.delete(socket));
  });

  function closeIdle(): void {
    http.closeIdleConnections();
    // Node does not count a connection as idle before its first request.
    for (const socket of sockets) if (socket.bytesRead === 0) socket.destroy();
  }

  server.addHook('preClose', async () => {
    services.isDraining = true;
    services.waiters.release();
    const idleCheck = setInterval(closeIdle, IDLE_CHECK_MS).unref();
    const grace = setTimeout(() => http.closeAllConnections(), services.settings.shutdownGraceMs).unref();
    http.once('close', () => {
      clearInterval(idleCheck);
      clearTimeout(grace);
    });
  });
}
