import { messageOf, SallyportError } from '../../wire/errors.js';
import type { JsonObject } from '../../wire/json.js';
import { quoted } from '../../wire/visible.js';
import { listPages, toolsIn } from './catalog.js';
import { jsonOf, objectAt, textAt } from './json-path.js';
import { type Connect, openLink, ownRequest } from './link.js';
import { CODES, idOf, isRequest, messageFrom, methodOf, PROTOCOL_META } from './message.js';

const GREETING_WAIT_MS = 60_000;
/** Some servers list a tool only to a client that could serve it. Roots are left out: they can change what a server allows. */
const CAPABILITIES = { sampling: {}, elicitation: {} };

export interface Survey {
  tools: JsonObject[];
  capabilities: JsonObject;
}

/** Asks a server of either generation what it offers. No tool is called. */
export async function survey(
  connect: Connect,
  version: string,
  warn: (line: string) => void,
): Promise<Survey> {
  const clientInfo = { name: 'sallyport', version };
  const link = openLink(connect, {
    onMessage(message) {
      if (!isRequest(message)) return;
      const answer =
        methodOf(message) === 'ping'
          ? { result: {} }
          : { error: { code: CODES.methodNotFound, message: 'not served' } };
      link.tell(messageFrom({ id: idOf(message), ...answer }));
    },
    onClose() {},
    warn,
  });
  const waiting = { signal: AbortSignal.timeout(GREETING_WAIT_MS) };
  try {
    const hello = { protocolVersion: '2025-11-25', capabilities: CAPABILITIES, clientInfo };
    let greeting = await link.request(ownRequest('initialize', hello), waiting);
    let meta: JsonObject | undefined;
    if (greeting.has('result')) link.tell(messageFrom({ method: 'notifications/initialized' }));
    else {
      const envelope = { protocolVersion: '2026-07-28', clientCapabilities: CAPABILITIES, clientInfo };
      meta = new Map(Object.entries(envelope).map(([key, value]) => [PROTOCOL_META + key, jsonOf(value)]));
      greeting = await link.request(ownRequest('server/discover', { _meta: meta }), waiting);
    }
    const capabilities = objectAt(greeting, 'result', 'capabilities');
    if (!capabilities) throw new Error(`it answered ${quoted(textAt(greeting, 'error', 'message') ?? '')}`);
    return {
      capabilities,
      tools: capabilities.has('tools') ? (await listPages(link, meta)).flatMap(toolsIn) : [],
    };
  } catch (error) {
    throw new SallyportError('unavailable', `cannot read the server's tools: ${messageOf(error)}`);
  } finally {
    await link.close();
  }
}
