// A process that serves the config at its argument as `serve` does, and answers each message with what it holds.
import { subscribe } from 'node:diagnostics_channel';
import { createLogger } from '../../dist/cli/logger.js';
import { runGate } from '../../dist/cli/run-gate.js';
import { loadConfig } from '../../dist/policy/config/load.js';

const sockets = new Set();
subscribe('net.server.socket', ({ socket }) => {
  sockets.add(socket);
  socket.once('close', () => sockets.delete(socket));
});

const gate = await runGate({ ...loadConfig(process.argv[2]), logger: createLogger('error') });
process.on('message', () => {
  globalThis.gc();
  const { heapUsed, external, rss } = process.memoryUsage();
  const full = [...sockets].filter((socket) => socket.writableNeedDrain);
  process.send({
    stalled: full.length,
    unsentBytes: full.reduce((sum, socket) => sum + socket.writableLength, 0),
    heapBytes: heapUsed + external,
    residentBytes: rss,
  });
});
process.once('disconnect', gate.close);
process.send(gate.url);
