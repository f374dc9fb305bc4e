import { Command } from 'commander';
import { serveStdio } from '../../adapters/mcp/stdio.js';
import { createClient } from '../../client/gate-client.js';
import { maskSecrets } from '../../guards/result/mask.js';
import { parseDurationMs } from '../../wire/duration.js';
import { mcpPinCommand } from './mcp-pin.js';
import {
  collect,
  misuse,
  type ServerOptions,
  serverOf,
  warn,
  withServerOptions,
} from './mcp-server-options.js';

interface Options extends ServerOptions {
  listen?: string;
  allowHost?: string[];
  hold: string;
  agent?: string;
}

export function mcpCommand(): Command {
  return withServerOptions(new Command('mcp'))
    .description('put an MCP server behind the gate')
    .option(
      '--listen <[host:]port>',
      'serve Streamable HTTP instead of stdio; the host defaults to 127.0.0.1',
    )
    .option('--allow-host <name>', 'with --listen: a further name that Host and Origin may have', collect)
    .option(
      '--hold <duration>',
      'how long a call waits for a human before the model is told to call again',
      '50s',
    )
    .option('--agent <name>', 'who asks, as the operator will see it')
    .enablePositionalOptions()
    .addCommand(mcpPinCommand())
    .action(proxy);
}

async function proxy(command: string[], options: Options): Promise<void> {
  const { listen, allowHost: allowedHosts = [], agent } = options;
  const holdMs = parseDurationMs(options.hold) ?? misuse('--hold must be a duration, such as 50s or 10m');
  if (listen === undefined && allowedHosts.length > 0) misuse('--allow-host needs --listen');
  const address = listen === undefined ? undefined : addressOf(listen);
  const upstream = await serverOf(command, options);
  const settings = { ...upstream, gate: createClient({ agent }), holdMs, mask: maskSecrets, warn };
  const stopped = new Promise<void>((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => resolve());
  });
  if (!address) return serveStdio(settings, stopped);

  const { serveHttp } = await import('../../adapters/mcp/http-front.js');
  const token = process.env.SALLYPORT_MCP_TOKEN?.trim() || undefined;
  return serveHttp(settings, { ...address, allowedHosts, token }, stopped);
}

function addressOf(listen: string): { host: string; port: number } {
  const [, host = '127.0.0.1', port] = /^(?:([\w.-]+|\[[\da-f:]+\])?:)?(\d+)$/i.exec(listen.trim()) ?? [];
  if (!(Number(port) <= 65_535)) misuse('--listen must be a port or host:port, such as 127.0.0.1:8090');
  return { host: host.toLowerCase(), port: Number(port) };
}
