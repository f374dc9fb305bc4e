import { Agent, run as runAgent, tool as ungatedTool } from '@openai/agents';
import { tool as aiTool, generateText, stepCountIs, streamText, ToolLoopAgent } from 'ai';
import { createAgent, tool as langChainTool } from 'langchain';
import { describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { withGate } from '../../src/adapters/frameworks/ai-sdk.js';
import { gateMiddleware } from '../../src/adapters/frameworks/langchain.js';
import { gateAgent, tool as openAiTool } from '../../src/adapters/frameworks/openai-agents.js';
import { createClient, startRun } from '../../src/client/index.js';
import { startRelay } from '../client/relay.js';
import { AGENT_TOKEN, startGate } from '../harness/gate.js';
import { aiSdkModel, langChainModel, openAiModel } from './models.js';

const PROMPT = 'Refund order 114';
const SECRET = `ghp_${'a1B2c3D4e5F6'.repeat(3)}`;
const schema = z.object({ amount: z.number(), currency: z.string().default('EUR') });
const refundOf = (amount) => ['refund', { amount }];

/** Each runs a real loop, and gives every request that the model got. */
const aiSdk = (isStreamed) => async (run, turns, execute) => {
  const model = await aiSdkModel(turns);
  const tools = { refund: aiTool({ inputSchema: schema, execute }) };
  const settings = { ...withGate(run, { model, tools, stopWhen: stepCountIs(9) }), prompt: PROMPT };
  await (isStreamed ? streamText(settings).consumeStream() : generateText(settings));
  return isStreamed ? model.doStreamCalls : model.doGenerateCalls;
};
const langChain = async (run, turns, execute) => {
  const model = await langChainModel(turns);
  const tools = [langChainTool(execute, { name: 'refund', schema })];
  await createAgent({ model, tools, middleware: [gateMiddleware(run)] }).invoke({ messages: PROMPT });
  return model.calls.map(({ messages }) => messages);
};
const openAi = (stream) => async (run, turns, execute) => {
  const model = await openAiModel(turns);
  const errorFunction = (_, error) => error.message;
  const tools = [openAiTool({ name: 'refund', description: '', parameters: schema, execute, errorFunction })];
  const agent = await gateAgent(run, new Agent({ name: 'Support', model, tools }));
  await runAgent(agent, PROMPT, { stream })
    .then((result) => result.completed)
    .catch((error) => expect(error.message).toBe('Sallyport has stopped this run.'));
  return model.calls;
};

async function setUp(toolGate = '', runOptions = {}) {
  const tools = '- {name: refund, args: {amount: {max: 100}}, on_mismatch: approve}';
  const gate = await startGate({ tools, toolGate });
  const relay = await startRelay(gate.url);
  const run = await startRun(createClient({ url: relay.url, token: AGENT_TOKEN }), runOptions);
  return { gate, relay, run, refund: vi.fn(async ({ amount }) => `refunded ${amount}`) };
}
const lastSeen = (requests) => JSON.stringify(requests.at(-1));

describe.each([
  ['AI SDK', aiSdk(false)],
  ['AI SDK, streaming', aiSdk(true)],
  ['LangChain', langChain],
  ['OpenAI Agents', openAi(false)],
  ['OpenAI Agents, streaming', openAi(true)],
])('%s', (_, loop) => {
  test('an allowed and an approved call run, a denied one does not, and the model hears why', async () => {
    const { gate, run, refund } = await setUp();
    const finished = loop(run, [[refundOf(40)], [refundOf(400)], [refundOf(900)]], refund);
    await gate.approve(await gate.prompted(), { note: 'only this once' });
    await gate.deny(await gate.prompted(), { note: 'ask finance' });
    const seen = lastSeen(await finished);
    expect(refund.mock.calls.map(([{ amount }]) => amount)).toEqual([40, 400]);
    for (const text of ['refunded 40', 'refunded 400', 'only this once', 'did not run', 'ask finance'])
      expect(seen).toContain(text);
  });

  test("the gate gets the user's input, call ids, turns, batches and the input as it runs", async () => {
    const { relay, run, refund } = await setUp();
    await loop(run, [[refundOf(1), refundOf(2)], [refundOf(3)]], refund);
    const asks = relay.bodiesAt('/tool-call').sort((left, right) => left.args.amount - right.args.amount);
    expect(asks.map(({ args }) => args)).toEqual([1, 2, 3].map((amount) => ({ amount, currency: 'EUR' })));
    expect(asks.map(({ batch }) => batch.length)).toEqual([2, 2, 1]);
    expect(asks.map(({ turn }) => turn === asks[0].turn)).toEqual([true, true, false]);
    expect(asks[1]).toMatchObject({ action_id: expect.stringMatching(/^call_1\./), run_id: run.id });
    expect(relay.bodiesAt('/input').map(({ text }) => text)).toEqual(['', PROMPT]);
  });

  test("a sub-agent's prompt is not trusted", async () => {
    const { relay, run, refund } = await setUp();
    await loop(await run.child(), [[refundOf(1)]], refund);
    expect(refund).toHaveBeenCalledTimes(1);
    expect(relay.bodiesAt('/input').map(({ text }) => text)).not.toContain(PROMPT);
  });

  test('rewritten arguments run, and the model sees no secret from a result or an error', async () => {
    const { run } = await setUp(
      'guards: [{kind: rewrite, set: {currency: USD}}]\nresult_guards: [{kind: secret}]',
    );
    const requests = await loop(run, [[refundOf(1), refundOf(2)]], async ({ amount, currency }) => {
      if (amount === 2) throw new Error(`bad key ${SECRET}`);
      return { paid: `in ${currency}`, key: SECRET };
    });
    expect(lastSeen(requests)).toMatch(/in USD.*bad key/);
    expect(lastSeen(requests)).not.toContain(SECRET);
  });

  test('a canary is offered, and its terminate ends the loop', async () => {
    const { run, refund } = await setUp(
      'guards: [{kind: canary, tools: [export_keys], enforcement: terminate}]',
    );
    const requests = await loop(run, [[['export_keys', {}]], [refundOf(1)], [refundOf(2)]], refund);
    expect(run.isTerminated).toBe(true);
    expect(requests.length).toBeLessThan(3);
    expect(refund).not.toHaveBeenCalled();
  });
});

test("a ToolLoopAgent's call is refused when its precondition has moved on", async () => {
  let reads = 0;
  const readPrecondition = ({ amount }) => `${amount} v${++reads}`;
  const { relay, run, refund } = await setUp('', { tools: { refund: { readPrecondition } } });
  const model = await aiSdkModel([[refundOf(7)]]);
  const tools = { refund: aiTool({ inputSchema: schema, execute: refund }) };
  await new ToolLoopAgent(withGate(run, { model, tools, stopWhen: stepCountIs(9) })).generate({
    prompt: PROMPT,
  });
  expect(relay.bodiesAt('/tool-call')).toMatchObject([{ precondition: '7 v1' }]);
  expect(lastSeen(model.doGenerateCalls)).toContain('did not run');
  expect(refund).not.toHaveBeenCalled();
});

test('LangChain hands input that misses the schema back to the model, and asks nothing', async () => {
  const { relay, run, refund } = await setUp();
  expect(lastSeen(await langChain(run, [[refundOf('many')]], refund))).toContain('did not match');
  expect(relay.bodiesAt('/tool-call')).toEqual([]);
});

test.each([
  ['AI SDK', aiSdk(false)],
  ['LangChain', langChain],
])('%s admits the result of a tool that streams', async (_, loop) => {
  const { relay, run } = await setUp();
  await loop(run, [[refundOf(1)]], async function* () {
    yield 'working';
    yield 'paid';
    return 'paid';
  });
  expect(relay.bodiesAt('/result')).toMatchObject([{ content: 'paid' }]);
});

test('OpenAI Agents runs no tool that has missed the gate', async () => {
  const { run, refund } = await setUp();
  const definition = { name: 'refund', description: '', parameters: schema, execute: refund };
  const model = await openAiModel([[refundOf(1)]]);
  const agentWith = (tool) => new Agent({ name: 'Support', model, tools: [tool] });
  await expect(gateAgent(run, agentWith(ungatedTool(definition)))).rejects.toThrow('without a permit');
  await expect(runAgent(agentWith(openAiTool(definition)), PROMPT)).rejects.toThrow();
  expect(refund).not.toHaveBeenCalled();
});
