import { expect, test } from 'vitest';
import { startGate } from '../harness/gate.js';
import { head, rawSocket } from './raw-socket.js';

const tools = '- name: lookup';
const lookup = { tool: 'lookup' };
const refusal = (status, cause) => ({ status, error: expect.stringContaining(cause) });
const nested = (depth) => `{"tool":"lookup","args":{"a":${'['.repeat(depth - 2)}${']'.repeat(depth - 2)}}}`;

test('a malformed ask gets a 400 that names the cause, and leaves no trace', async () => {
  const gate = await startGate({ tools });
  for (const [body, cause] of [
    ['', 'the body is empty'],
    ['{"tool":', 'invalid JSON at position 8'],
    ['{"tool":"lookup"} {}', 'trailing data'],
    ['["lookup"]', 'must be a JSON object'],
    ['{"tool":"lookup","args":{"a":{"b":1,"b":2}}}', 'duplicate key "b"'],
    ['{"tool":"lookup","Tool":"wire_money"}', 'duplicate field "Tool"'],
    ['{"tool":null,"TOOL":"lookup"}', 'duplicate field "TOOL"'],
    ['{"tool":"lookup","__proto__":{}}', 'unknown field "__proto__"'],
    [Buffer.from('{"tool":"caf\xe9"}', 'latin1'), 'UTF-8'],
    [nested(129), '128 levels'],
    ['['.repeat(500_000), '128 levels'],
    [{ ...lookup, arguments: {} }, 'unknown field "arguments"'],
    [{ ...lookup, 'a\nb': 1 }, 'unknown field "a\\nb"'],
    [{ tool: 7 }, '`tool` must be a string'],
    [{ ...lookup, agent: 'a'.repeat(257) }, '`agent` must be a string of at most 256'],
    ...[[], 7, '{}', '', true].map((args) => [{ ...lookup, args }, '`args` must be a JSON object']),
    [{ ...lookup, definition: 'x' }, '`definition` must be a JSON object'],
    ...['a/b', 'a b', '.', '..', 'a\n', 'a'.repeat(129)].map((action_id) => [
      { ...lookup, action_id },
      '`action_id`',
    ]),
    [{ ...lookup, mode: 'later' }, '`mode` must be "sync" or "async"'],
    ...['30', '-1s', 30].map((wait) => [{ ...lookup, wait }, '`wait` must be a duration']),
    ...['tomorrow', '2027-01-01T00:00:00', '2027-02-30T00:00:00Z', '2027-13-01T00:00:00Z'].map(
      (expires_at) => [{ ...lookup, expires_at }, 'RFC 3339'],
    ),
    [{ ...lookup, expires_at: '2026-09-17T14:00:00Z' }, 'in the future'],
    ...['x'.repeat(513), 'v1\n', 'v\u200b1'].map((precondition) => [
      { ...lookup, precondition },
      '`precondition`',
    ]),
  ])
    expect(await gate.ask(body), cause).toEqual(refusal(400, cause));
  expect(await gate.receipts()).toEqual([]);
});

test('so does a malformed request to any other route', async () => {
  const gate = await startGate({ tools });
  const allowed = await gate.ask(lookup);
  expect(await gate.poll(allowed, { wait: 'soon' })).toEqual(refusal(400, '`wait`'));
  expect(await gate.poll(allowed, { wait: '1s&wait=2s' })).toEqual(refusal(400, '`wait`'));
  expect(await gate.poll('%zz')).toEqual(refusal(400, 'url'));
  expect(await gate.consume(allowed, { tool: 'x' })).toEqual(refusal(400, 'unknown field "tool"'));
  expect(await gate.revoke(allowed, { binding_hash: '' })).toEqual(
    refusal(400, '`binding_hash` is required'),
  );
  expect(await gate.complete(allowed, { status: 'ok' })).toEqual(refusal(400, '"succeeded" or "failed"'));
  expect(await gate.complete(allowed, { result_hash: 'abc' })).toEqual(refusal(400, '`result_hash`'));
  expect(await gate.approve(allowed, { revision: 1.5 })).toEqual(refusal(400, '`revision`'));
  expect(await gate.deny(allowed, { note: 'x'.repeat(1001) })).toEqual(refusal(400, '`note`'));
});

test('an ask is read however a client labels, spells or pads it', async () => {
  const gate = await startGate({ tools });
  for (const type of [
    'application/x-www-form-urlencoded',
    'text/plain',
    'application/json; charset=utf-8',
    'json',
  ])
    expect((await gate.ask(lookup, { headers: { 'content-type': type } })).decision, type).toBe('allow');
  for (const body of [
    '\ufeff{"tool":"lookup"}\r\n',
    { Tool: 'lookup', ARGS: {}, Run_ID: 'r' },
    { ...lookup, args: null, agent: null, mode: '', wait: '', expires_at: '', precondition: '' },
    { ...lookup, precondition: 'x'.repeat(512) },
    nested(128),
  ])
    expect((await gate.ask(body)).decision).toBe('allow');
});

test('a body past its limit gets a 413 that names the limit', async () => {
  const gate = await startGate({ tools });
  const allowed = await gate.ask(JSON.stringify(lookup).padEnd(1024 * 1024));
  expect(allowed.decision).toBe('allow');
  expect(await gate.consume(allowed, { precondition: 'x'.repeat(4096) })).toEqual(refusal(413, '4096 bytes'));

  const declared = await rawSocket(gate);
  declared.socket.write(head('POST /gate/tool-call', 1024 * 1024 + 1));
  expect(await declared.received).toMatch(/^HTTP\/1.1 413.*1048576 bytes/s);

  const chunked = await rawSocket(gate);
  const start = head('POST /gate/tool-call/a/consume').replace(
    'Content-Length: 0',
    'Transfer-Encoding: chunked',
  );
  chunked.socket.write(`${start}1001\r\n${' '.repeat(0x1001)}\r\n`);
  expect(await chunked.received).toMatch(/^HTTP\/1.1 413.*4096 bytes/s);
});

test('every valid id can be reached by its paths, escaped or not', async () => {
  const gate = await startGate({ tools });
  for (const action_id of ['a'.repeat(128), ':'.repeat(128), '...', 'consume', '__proto__', 'A.b_c-9:x']) {
    const allowed = await gate.ask({ ...lookup, action_id });
    expect(await gate.poll(encodeURIComponent(action_id))).toEqual(allowed);
    expect((await gate.consume(allowed)).permit).toBe('execute');
  }
});

test('an unknown id is a 404 that says deny', async () => {
  const gate = await startGate({ tools });
  for (const action_id of ['nobody', 'a%20b', 'a'.repeat(1000)]) {
    const unknown = { action_id, binding_hash: 'sha256:0' };
    for (const verb of ['poll', 'consume', 'revoke', 'complete', 'approve', 'deny'])
      expect(await gate[verb](unknown), verb).toMatchObject({
        status: 404,
        decision: 'deny',
        state: 'denied',
      });
  }
});

test('a wrong method is a 405, and an unknown path a 404', async () => {
  const gate = await startGate({ tools });
  for (const [method, path, allow] of [
    ['GET', '/gate/tool-call', 'POST'],
    ['GET', '/gate/tool-call/a/consume?x=1', 'POST'],
    ['DELETE', '/gate/tool-call/a', 'GET'],
    ['POST', '/healthz', 'GET'],
  ])
    expect(await gate.request(path, { method })).toMatchObject({ status: 405, headers: { allow } });
  expect(await gate.request('/gate/tool-calls', { body: lookup })).toMatchObject({
    status: 404,
    json: undefined,
  });
});
