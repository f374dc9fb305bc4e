import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer as createHttpServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setImmediate } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { requestLightly } from '../../src/adapters/hooks/light-request.js';
import { requestOnce } from '../../src/client/http.js';
import { LIMITS } from '../../src/wire/limits.js';
import { startRelay } from '../client/relay.js';
import { serve, tempFolder } from '../harness/cli.js';
import { AGENT_TOKEN, startGate } from '../harness/gate.js';
import { onLoopback } from '../harness/loopback.js';
import { installed } from './installed.js';

const CONFIG = 'webhook: {secret_env: SALLYPORT_TOKEN}\ntool_gate: {enabled: true, tools: [{name: Read}]}';
const OUTGOING = { token: 't0ken', body: '{"é":1}', silenceMs: Infinity };
const OK = 'HTTP/1.1 200 OK\r\n';
const CHUNKED = `${OK}Transfer-Encoding: chunked\r\n\r\n`;

const urlOf = async (server, scheme?) => new URL((await onLoopback(server, scheme)).url);

/** Answers a byte at a time, so that lines and characters are split. */
const saying = (answer, { ends = true } = {}) =>
  urlOf(
    createServer({ noDelay: true }, async (socket) => {
      await once(socket, 'data');
      for (const byte of Buffer.from(answer)) await setImmediate(socket.write(Buffer.of(byte)));
      if (ends) socket.end();
    }),
  );

describe.each([
  ['the hook', requestLightly],
  ['the SDK', requestOnce],
])('a request from %s', (_, request) => {
  test('carries its method, path, headers and body', async () => {
    const url = await urlOf(
      createHttpServer(async (incoming, response) => {
        const { method, url: path, headers } = incoming;
        response.end(JSON.stringify({ method, path, headers, body: await text(incoming) }));
      }),
    );
    const echo = async (path, outgoing) => JSON.parse((await request(new URL(path, url), outgoing)).text);
    const body = 'é😀'.repeat(500_000);
    expect(await echo('/a b/é', { ...OUTGOING, body, headers: { 'x-signed': 'yes' } })).toMatchObject({
      method: 'POST',
      path: '/a%20b/%C3%A9',
      headers: {
        host: url.host,
        authorization: 'Bearer t0ken',
        'content-type': 'application/json',
        'x-signed': 'yes',
      },
      body,
    });
    expect(await echo('/a?wait=1ms', { ...OUTGOING, body: undefined })).toMatchObject({
      method: 'GET',
      path: '/a?wait=1ms',
      body: '',
    });
  });

  test.each([
    ['of a stated length', `${OK}Content-Length: 3\r\n\r\né!`, false],
    ['in chunks', `${CHUNKED}2\r\né\r\n1\r\n!\r\n0\r\n\r\n`, false],
    ['after an interim one', `HTTP/1.1 100 Continue\r\n\r\n${OK}Content-Length: 3\r\n\r\né!`, false],
    ['that ends with the connection', 'HTTP/1.0 200 OK\r\n\r\né!', true],
  ])('reads an answer %s', async (_, answer, ends) => {
    const received = await request(await saying(answer, { ends }), OUTGOING);
    expect(received).toEqual({ status: 200, text: 'é!', retryAfterMs: 0 });
  });

  test('reads how long to stay away', async () => {
    const url = await saying(
      'HTTP/1.1 503 Busy\r\nVary: Retry-After\r\nRETRY-AFTER: 2\r\nContent-Length: 0\r\n\r\n',
    );
    expect(await request(url, OUTGOING)).toEqual({ status: 503, text: '', retryAfterMs: 2000 });
  });

  test.each([
    ['is missing', ''],
    ['is not HTTP', 'SSH-2.0-OpenSSH_9.2\r\n'],
    ['stops in its head', OK],
    ['stops short of its length', `${OK}Content-Length: 9\r\n\r\n{}`],
    ['stops before its last chunk', `${CHUNKED}2\r\n{}\r\n`],
    ['has a negative length', `${OK}Content-Length: -40\r\n\r\n{}`],
    ['has a length that is no number', `${OK}Content-Length: two\r\n\r\n{}`],
    ['has a chunk of negative length', `${CHUNKED}-6\r\n{}\r\n0\r\n\r\n`],
  ])('fails if the answer %s', async (_, answer) => {
    await expect(request(await saying(answer), OUTGOING)).rejects.toThrow();
  });

  test('reads a refusal that the gate gives before it has read a large body', async () => {
    const gate = await serve(tempFolder({ 'sallyport.yaml': CONFIG }), {
      env: { SALLYPORT_TOKEN: AGENT_TOKEN },
    });
    const outgoing = { ...OUTGOING, body: ' '.repeat(LIMITS.resultBytes) };
    // The refusal races the upload, so one round proves little.
    for (let round = 0; round < 10; round++)
      expect(await request(new URL('/gate/tool-call/a/result', gate.url), outgoing)).toMatchObject({
        status: 401,
      });
  });

  test('ends at silence, and at an abort', async () => {
    const url = await saying(OK, { ends: false });
    await expect(request(url, { ...OUTGOING, silenceMs: 20 })).rejects.toThrow('it does not answer');
    for (const signal of [AbortSignal.timeout(20), AbortSignal.abort()])
      await expect(request(url, { ...OUTGOING, signal })).rejects.toMatchObject({ name: 'AbortError' });
  });
});

test('an installed hook that polls many times prints no warning', async () => {
  let requests = 0;
  const { origin } = await urlOf(
    createHttpServer((_, response) =>
      response.end(JSON.stringify({ decision: ++requests < 15 ? 'pending' : 'deny', reason: 'at last' })),
    ),
  );
  const host = await installed('claude-code', origin);
  const event = { hook_event_name: 'PreToolUse', session_id: 's', tool_name: 'Read', tool_input: {} };
  expect(await host.raw(JSON.stringify(event))).toEqual({
    code: 0,
    stdout: expect.stringContaining('at last'),
    stderr: '',
  });
});

test('an installed hook repeats an ask whose answer was lost', async () => {
  const gate = await startGate({ tools: '- {name: Read}' });
  const relay = await startRelay(gate.url, (path, nth) =>
    path.endsWith('/tool-call') && nth === 1 ? 'lose answer' : undefined,
  );
  expect(await (await installed('claude-code', relay.url)).call('Read')).toEqual({});
  expect([relay.bodiesAt('/tool-call').length, relay.bodiesAt('/consume').length]).toEqual([2, 1]);
});

test('an installed hook speaks TLS to a gate whose certificate it trusts, and to no other', async () => {
  const command =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout - -subj /CN=gate -addext subjectAltName=IP:127.0.0.1';
  const pem = execFileSync('openssl', command.split(' '), { encoding: 'utf8', stdio: 'pipe' });
  const denial = '{"decision":"deny","reason":"said over TLS"}';
  const { origin } = await urlOf(
    createTlsServer({ key: pem, cert: pem }, (_, response) => response.end(denial)),
    'https',
  );
  const refusalWith = async (env) => {
    const host = await installed('claude-code', origin, { env });
    return host.refusalIn(await host.call('Read'));
  };
  const NODE_EXTRA_CA_CERTS = join(tempFolder({ 'ca.pem': pem }), 'ca.pem');
  expect(await refusalWith({ NODE_EXTRA_CA_CERTS })).toContain('said over TLS');
  expect(await refusalWith({})).toContain('SELF_SIGNED_CERT');
});
