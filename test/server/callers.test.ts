import { expect, test } from 'vitest';
import { requestMac } from '../../src/wire/signature.js';
import { AGENT_TOKEN, startGate } from '../harness/gate.js';

const CALLERS = `callers: [{name: billing, token_env: BILLING, tools: [invoice]}, {name: inbox, token_env: INBOX}]`;
const TOOLS = `[{name: invoice}, {name: email, definition_sha256: "sha256:${'a'.repeat(64)}"}]`;
const [billing, inbox] = [{ token: 'billing-token' }, { token: 'inbox-token' }];

function open(toolGate = CALLERS, env = {}) {
  return startGate(
    { tools: TOOLS, toolGate },
    { env: { BILLING: billing.token, INBOX: inbox.token, ...env } },
  );
}

test("a caller's token asks under its name, for its tools, and under no other name", async () => {
  const gate = await open();
  expect((await gate.ask({ tool: 'invoice' }, billing)).decision).toBe('allow');
  expect((await gate.ask({ tool: 'invoice', agent: 'billing' }, billing)).decision).toBe('allow');
  expect(await gate.ask({ tool: 'email' }, billing)).toMatchObject({
    decision: 'deny',
    rule: 'caller.tools',
  });
  expect((await gate.ask({ tool: 'invoice', agent: 'inbox' }, billing)).status).toBe(403);
  expect((await gate.receipts()).map(({ agent }) => agent)).toEqual(['billing', 'billing', 'billing']);
  expect((await gate.request('/operator/pending', billing)).status).toBe(403);
});

test("one caller cannot see or spend another's permit", async () => {
  const gate = await open();
  const allowed = await gate.ask({ tool: 'invoice' }, billing);
  expect((await gate.poll(allowed, inbox)).status).toBe(404);
  expect((await gate.consume(allowed, {}, inbox)).status).toBe(404);
  expect((await gate.consume(allowed, {}, billing)).permit).toBe('execute');
});

test('require_caller refuses the shared token, and does not need one', async () => {
  for (const shared of [AGENT_TOKEN, '']) {
    const gate = await open(`${CALLERS}\nrequire_caller: true`, { SALLYPORT_TOKEN: shared });
    expect((await gate.ask({ tool: 'invoice' }, { token: AGENT_TOKEN })).status).toBe(401);
    expect((await gate.ask({ tool: 'invoice' }, billing)).decision).toBe('allow');
  }
});

test('an empty variable withdraws that token alone', async () => {
  const gate = await open(CALLERS, { BILLING: ' ' });
  expect((await gate.ask({ tool: 'invoice' }, billing)).status).toBe(401);
  expect((await gate.ask({ tool: 'invoice' }, inbox)).decision).toBe('allow');
  expect((await gate.ask({ tool: 'invoice' })).decision).toBe('allow');
});

test('a caller signs with its own token', async () => {
  const gate = await open();
  const [body, time] = ['{"tool":"invoice"}', String(gate.now() / 1000)];
  const signedWith = (key) => {
    const headers = { 'x-draftcat-signature': `t=${time},v1=${requestMac(key, time, Buffer.from(body))}` };
    return gate.ask(body, { ...billing, headers });
  };
  expect((await signedWith(AGENT_TOKEN)).status).toBe(401);
  expect((await signedWith(billing.token)).decision).toBe('allow');
});

test('each token is told of its own tools, and which are pinned', async () => {
  const gate = await open();
  const invoice = { name: 'invoice', pinned: false };
  expect((await gate.request('/gate/tools', billing)).json.tools).toEqual([invoice]);
  expect((await gate.request('/gate/tools')).json.tools).toEqual([invoice, { name: 'email', pinned: true }]);
});

test('a match rule is listed as its pattern, or as the names that a caller has of it', async () => {
  const toolGate = 'callers: [{name: billing, token_env: BILLING, tools: [get_invoice]}]';
  const gate = await startGate(
    { tools: '[{match: "get_*"}]', toolGate },
    { env: { BILLING: billing.token } },
  );
  expect((await gate.request('/gate/tools')).json.tools).toEqual([{ match: 'get_*', pinned: false }]);
  expect((await gate.request('/gate/tools', billing)).json.tools).toEqual([
    { name: 'get_invoice', pinned: false },
  ]);
});
