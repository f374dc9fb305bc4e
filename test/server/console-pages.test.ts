import { expect, test } from 'vitest';
import { startGate } from '../harness/gate.js';

test('every view is the same guarded page, whose assets are cached for good', async () => {
  const gate = await startGate({});
  const page = await gate.request('/console', { token: null });
  expect(page.headers).toMatchObject({
    'content-type': 'text/html; charset=utf-8',
    'content-security-policy': expect.stringMatching(
      /^default-src 'none'; script-src 'self';.*frame-ancestors 'none'$/,
    ),
    'x-content-type-options': 'nosniff',
    'referrer-policy': 'no-referrer',
    'cache-control': 'no-store',
  });
  for (const path of ['/console/', '/console/inspector/order.42.js', '/console/runs/a%2Fb?caller=ci'])
    expect((await gate.request(path)).text).toBe(page.text);

  const script = await gate.request(/src="(\/console\/assets\/[^"]+\.js)"/.exec(page.text)[1]);
  expect(script.headers).toMatchObject({
    'content-type': expect.stringContaining('javascript'),
    'cache-control': expect.stringContaining('immutable'),
  });
  expect((await gate.request('/healthz')).headers).not.toHaveProperty('content-security-policy');
});

test('a missing asset is a 404 in plain text, and no path leaves the folder', async () => {
  const gate = await startGate({});
  expect(await gate.request('/console/assets/gone.js')).toMatchObject({
    status: 404,
    headers: { 'content-type': 'text/plain; charset=utf-8' },
  });
  for (const path of ['..%2f..%2fcli%2fmain.js', '..%2f..%2f..%2fpackage.json', '%00', ''])
    expect((await gate.request(`/console/assets/${path}`)).status).toBeOneOf([400, 403, 404]);
});
