import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { EgressError, guardedFetch } from '../../src/egress/index.js';

/** Records each request. `/go?status=&to=` redirects, `/loop` does so for ever, and `/drip` never ends. */
async function site({ address = '127.0.0.1', port = 0, pem = '' } = {}) {
  const seen = [];
  const server = pem ? createTlsServer({ key: pem, cert: pem }) : createServer();
  server.on('request', async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, 'http://localhost');
    seen.push({
      path: pathname,
      method: request.method,
      headers: request.headers,
      body: await text(request),
    });
    const location = pathname === '/loop' ? '/loop' : searchParams.get('to');
    if (location) response.writeHead(Number(searchParams.get('status') ?? 302), { location });
    if (pathname === '/drip') response.write('a');
    else response.end('hello');
  });
  await once(server.listen(port, address), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const bound = server.address().port;
  const url = (host = 'api.localhost') => `${pem ? 'https' : 'http'}://${host}:${bound}`;
  const go = (to, status = 302) => `${url()}/go?${new URLSearchParams({ to, status })}`;
  return { seen, port: bound, url, go };
}

const fetchFor = (sites, options = {}) =>
  guardedFetch({
    allow: ['api.localhost'],
    ports: sites.map(({ port }) => port),
    privateRanges: ['127.0.0.1/32'],
    resolve: async () => ['127.0.0.1'],
    ...options,
  });

async function refusalOf(attempt) {
  const error = await attempt.catch((thrown) => thrown);
  expect(error).toBeInstanceOf(EgressError);
  expect(error.message).not.toContain('hunter2');
  return error.code;
}

test.each(['api.localhost', 'EU.api.localhost.', 'bücher.localhost', '127.0.0.1'])(
  '%s is reached',
  async (host) => {
    const api = await site();
    const fetch = fetchFor([api], { allow: [' API.localhost. ', 'Bücher.localhost', '127.0.0.1', '[::1]'] });
    const response = await fetch(api.url(host), { headers: { host: 'other.localhost' } });
    expect([await response.text(), response.redirected]).toEqual(['hello', false]);
    expect(api.seen[0].headers.host).toBe(new URL(api.url(host)).host);
  },
);

test.each([
  ['host_not_allowed', 'notapi.localhost', {}],
  ['host_not_allowed', 'api.localhost.other.localhost', {}],
  ['bad_url', 'me:hunter2@api.localhost', {}],
  ['port_not_allowed', 'api.localhost', { ports: undefined }],
  ['address_not_public', 'api.localhost', { privateRanges: undefined }],
  ['address_not_public', '0x7f.1', { allow: ['127.0.0.1'], privateRanges: undefined }],
  ['address_not_public', 'api.localhost', { resolve: async () => ['127.0.0.1', '::ffff:127.0.0.2'] }],
  ['dns_failed', 'api.localhost', { resolve: async () => [] }],
  ['dns_failed', 'api.localhost', { resolve: () => Promise.reject(new Error('no such name')) }],
  ['dns_timeout', 'api.localhost', { resolve: () => new Promise(() => {}), dnsTimeoutMs: 5 }],
])('%s: nothing is sent to %s', async (code, host, options) => {
  const api = await site();
  expect(await refusalOf(fetchFor([api], options)(`${api.url(host)}/?key=hunter2`))).toBe(code);
  expect(api.seen).toEqual([]);
});

test('it connects to the address that it checked, and checks again at the next hop', async () => {
  const inner = await site();
  const api = await site({ address: '127.0.0.2', port: inner.port });
  const resolve = vi.fn(async () => ['127.0.0.1']).mockResolvedValueOnce(['127.0.0.2']);
  const fetch = fetchFor([api], { resolve, privateRanges: ['127.0.0.2/32'] });
  expect(await refusalOf(fetch(api.go('/next')))).toBe('address_not_public');
  expect([api.seen.length, inner.seen.length, resolve.mock.calls.length]).toEqual([1, 0, 2]);
});

test('a redirect meets every rule again', async () => {
  const [api, other] = [await site(), await site()];
  const fetch = fetchFor([api]);
  expect(await refusalOf(fetch(api.go(api.url('other.localhost'))))).toBe('host_not_allowed');
  expect(await refusalOf(fetch(api.go(other.url())))).toBe('port_not_allowed');
  expect(await refusalOf(fetch(api.go('data:,hunter2')))).toBe('bad_url');
  expect([api.seen.length, other.seen.length]).toEqual([3, 0]);
});

test('credentials follow within an origin, and are gone for good once it is left', async () => {
  const [api, other] = [await site(), await site()];
  const headers = { authorization: 'a', cookie: 'b', 'x-api-key': 'c', accept: 'text/plain' };
  const response = await fetchFor([api, other])(api.go(api.go(other.go(`${api.url()}/end`))), { headers });
  expect(response).toMatchObject({ url: `${api.url()}/end`, redirected: true });
  expect(api.seen[1].headers).toMatchObject(headers);
  for (const later of [other.seen[0], api.seen[2]])
    expect(Object.keys(headers).filter((name) => later.headers[name] === headers[name])).toEqual(['accept']);
});

test.each([
  [301, 'POST', 'GET', ''],
  [302, 'PUT', 'PUT', 'data'],
  [303, 'PUT', 'GET', ''],
  [307, 'POST', 'POST', 'data'],
  [308, 'POST', 'POST', 'data'],
])('after a %i, a %s is a %s', async (status, first, method, body) => {
  const api = await site();
  await fetchFor([api])(new Request(api.go('end', status), { method: first, body: 'data' }));
  expect(api.seen[1]).toMatchObject({ path: '/end', method, body });
  expect('content-type' in api.seen[1].headers).toBe(body !== '');
});

test('five redirects are followed, or none if the request says so', async () => {
  const api = await site();
  const loop = (init?) => fetchFor([api])(`${api.url()}/loop`, init);
  expect(await refusalOf(loop())).toBe('too_many_redirects');
  expect(api.seen).toHaveLength(6);
  expect((await loop({ redirect: 'manual' })).status).toBe(302);
  expect(await refusalOf(loop({ redirect: 'error' }))).toBe('too_many_redirects');
  expect(api.seen).toHaveLength(8);
});

test('https checks the name on the certificate, and never redirects to http', async () => {
  const command =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout - -subj /CN=api.localhost';
  const pem = execFileSync('openssl', command.split(' '), { encoding: 'utf8', stdio: 'pipe' });
  const [secure, plain] = [await site({ pem }), await site()];
  const fetch = fetchFor([secure, plain], { ca: pem });
  expect(await refusalOf(fetch(secure.go(plain.url())))).toBe('downgrade');
  expect(plain.seen).toEqual([]);
  expect(await (await fetch(plain.go(secure.url()))).text()).toBe('hello');
  await expect(fetch(secure.url('eu.api.localhost'))).rejects.toMatchObject({
    cause: { code: 'ERR_TLS_CERT_ALTNAME_INVALID' },
  });
});

test('an abort ends a lookup, and a body that is being read', async () => {
  const api = await site();
  const [early, late] = [new AbortController(), new AbortController()];
  const stuck = fetchFor([api], { resolve: () => new Promise(() => early.abort()) });
  await expect(stuck(api.url(), { signal: early.signal })).rejects.toMatchObject({ name: 'AbortError' });
  const reading = (await fetchFor([api])(`${api.url()}/drip`, { signal: late.signal })).text();
  late.abort();
  await expect(reading).rejects.toMatchObject({ name: 'AbortError' });
});

test.each([
  { allow: undefined },
  { allow: [] },
  { allow: [''] },
  { allow: ['*.localhost'] },
  { allow: ['https://api.localhost'] },
  { allow: ['api.localhost:8443'] },
  { ports: [0] },
  { privateRanges: ['127.0.0.1'] },
  { maxRedirects: Number.NaN },
])('the option %j is refused by name', (options) => {
  expect(() => fetchFor([], options)).toThrow(`\`${Object.keys(options)[0]}\``);
});
