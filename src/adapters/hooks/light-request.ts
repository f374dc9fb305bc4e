import { connect } from 'node:net';
import { addAbortSignal } from 'node:stream';
import { urlToHttpOptions } from 'node:url';
import { HTTPParser } from 'http-parser-js';
import {
  headOf,
  limitSilence,
  type Outgoing,
  type Received,
  requestOnce,
  retryAfterMsOf,
} from '../../client/http.js';

/**
 * Replaces `requestOnce` in the hook, where loading `node:http` would take a fifth of the time budget.
 * HTTPS still uses Node's client, because reusing its connection saves more time than loading it costs.
 */
export function requestLightly(url: URL, outgoing: Outgoing): Promise<Received> {
  if (url.protocol === 'https:') return requestOnce(url, outgoing);
  return new Promise((resolve, reject) => {
    const { hostname, port = 80 } = urlToHttpOptions(url);
    const socket = connect({ host: hostname ?? undefined, port: Number(port) });
    // The `signal` option of `connect` leaves a listener behind for each poll, and Node warns of the eleventh.
    if (outgoing.signal) addAbortSignal(outgoing.signal, socket);
    const parser = responseParser((received) => {
      resolve(received);
      socket.destroy();
    });
    limitSilence(socket, outgoing.silenceMs);
    socket.on('error', reject).on('data', (chunk) => {
      try {
        const parsed = parser.execute(chunk);
        if (parsed instanceof Error) throw parsed;
      } catch {
        socket.destroy(new Error('it does not answer in HTTP'));
      }
    });
    socket.on('end', () => {
      // The end of the stream completes an answer that states no length. Any other answer was cut short.
      parser.finish();
      socket.destroy(new Error('it closed the connection'));
    });
    socket.write(requestText(url, outgoing));
  });
}

/** No value here can hold a line break, because the client checks its token and `URL` escapes the rest. */
function requestText({ host, pathname, search }: URL, outgoing: Outgoing): string {
  const { method, headers } = headOf(outgoing);
  const { body = '' } = outgoing;
  // With `connection: close`, a gate that refuses a body unread would reset the upload, and its answer be lost.
  const fields = { ...headers, host, 'content-length': Buffer.byteLength(body) };
  const lines = Object.entries(fields).map(([name, value]) => `${name}: ${value}`);
  return [`${method} ${pathname}${search} HTTP/1.1`, ...lines, '', body].join('\r\n');
}

function responseParser(deliver: (received: Received) => void): InstanceType<typeof HTTPParser> {
  const parser = new HTTPParser(HTTPParser.RESPONSE);
  const chunks: Buffer[] = [];
  let status = 0;
  let retryAfterMs = 0;
  parser[HTTPParser.kOnHeadersComplete] = ({ statusCode, headers }) => {
    status = statusCode;
    // The list alternates between names and values.
    retryAfterMs = retryAfterMsOf(
      headers.find((_, at) => at % 2 === 1 && /^retry-after$/i.test(headers[at - 1] ?? '')),
    );
  };
  parser[HTTPParser.kOnBody] = (chunk, _offset, length) => {
    // The parser would step back by a negative length for ever, and a hook that hangs lets the call through.
    if (!(length > 0)) throw new RangeError(`a body of ${length} bytes`);
    chunks.push(chunk);
  };
  parser[HTTPParser.kOnMessageComplete] = () => {
    if (status >= 200) deliver({ status, text: Buffer.concat(chunks).toString(), retryAfterMs });
  };
  return parser;
}
