import { once } from 'node:events';
import { onTestFinished } from 'vitest';

/** Has a TCP, HTTP or TLS server listen on loopback until `stop`, or the end of the test. */
export async function onLoopback(server, scheme = 'http') {
  const sockets = [];
  server.on('connection', (socket) => sockets.push(socket.on('error', () => {})));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  function stop() {
    server.close();
    for (const socket of sockets) socket.destroy();
  }
  onTestFinished(stop);
  return { url: `${scheme}://127.0.0.1:${server.address().port}`, stop };
}
