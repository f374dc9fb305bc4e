import { pino } from 'pino';
import { describe, expect, onTestFinished, test } from 'vitest';
import { startChannels } from '../../src/channels/start.js';
import { loadConfig } from '../../src/policy/config/load.js';
import { AGENT_TOKEN } from '../harness/gate.js';
import { hasPostgres } from '../harness/postgres.js';
import { BOT_TOKEN, startFakeTelegram } from '../harness/telegram.js';
import { telegramSection } from '../telegram/chat-gate.js';
import { startPair } from './cluster.js';

/** Two replicas with one bot, which the first runs. */
async function startChatPair() {
  const chat = await startFakeTelegram();
  const env = { BOT_TOKEN, SALLYPORT_TOKEN: AGENT_TOKEN };
  const { a, b } = await startPair({ config: telegramSection(chat.url) }, env);
  function startChannel(gate) {
    const channel = startChannels({
      engine: gate.engine,
      config: loadConfig(gate.configPath).config,
      env,
      logger: pino({}, { write: (line) => gate.logs.push(line) }),
      reload: () => Promise.reject(new Error('only `serve` reloads')),
      clock: gate.now,
    });
    onTestFinished(() => channel.close());
    return channel;
  }
  const first = startChannel(a);
  await chat.polled();
  startChannel(b);
  const promptsFor = (name) => chat.messages.filter(({ text }) => text.includes(name));
  return { chat, a, b, first, promptsFor };
}

describe.skipIf(!hasPostgres)('one bot for two replicas', () => {
  test('sends each prompt once, also after lost news and a handover', async () => {
    const { chat, a, b, first, promptsFor } = await startChatPair();
    const anna = await b.prompt({ to: 'anna' });
    const annas = await chat.message('anna');
    a.link.isDeaf = true;
    await b.prompt({ to: 'ben' });
    a.reportGap();
    await chat.message('ben');
    expect(b.logs.join()).not.toContain('now runs the bot');

    await first.close();
    await a.prompt({ to: 'cleo' });
    await chat.message('cleo');
    expect(await chat.tap('Approve', { on: annas })).toBe('Approved');
    expect((await a.poll(anna)).decision).toBe('allow');
    expect(['anna', 'ben', 'cleo'].map((name) => promptsFor(name).length)).toEqual([1, 1, 1]);
    expect(chat.calls.filter(({ refused }) => refused)).toEqual([]);
  });

  test('a holder that loses the store stops by itself, and the other takes over', async () => {
    const { chat, a, b, promptsFor } = await startChatPair();
    a.link.isCut = a.link.isDeaf = true;
    const call = await b.prompt({ to: 'anna' });
    await expect.poll(() => a.logs.join()).toContain('no longer runs the bot');
    expect(promptsFor('anna')).toEqual([]);

    await b.advance(10_000);
    expect(await chat.tap('Approve')).toBe('Approved');
    expect((await b.poll(call)).decision).toBe('allow');
    expect(promptsFor('anna')).toHaveLength(1);
  });
});
