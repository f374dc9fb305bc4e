import { expect, test } from 'vitest';
import { LIMITS } from '../../src/wire/limits.js';
import { sallyport } from '../harness/cli.js';
import { OPERATOR_TOKEN, startGate } from '../harness/gate.js';
import { startChatGate } from '../telegram/chat-gate.js';

const tools = '- {name: send, require_approval: true}';
const config = 'webhook: {max_body_bytes: 8000000}';
/** Two bytes a character, so that a count of characters would let too much onto a page. */
const textOf = (pages: number) => 'é'.repeat((pages * LIMITS.pendingPageBytes) / 2);

async function fill(gate, sizes: Record<string, number>) {
  for (const [id, pages] of Object.entries(sizes))
    await gate.ask({ action_id: id, tool: 'send', mode: 'async', args: { id, text: textOf(pages) } });
}

test('a page ends at its limit of bytes, and a larger call has a page to itself', async () => {
  const gate = await startGate({ tools, config });
  await fill(gate, { a: 0.4, b: 0.4, c: 0.4, huge: 1.1, d: 0, e: 0 });
  const pages = [];
  let next = '';
  do {
    const { json } = await gate.request(`/operator/pending?limit=25&after=${next}`);
    pages.push(json.pending.map(({ args }) => args.id));
    // The call that a cursor rests on may end before the next page is read.
    await gate.deny(json.pending.at(-1).action_id);
    next = json.next;
  } while (next);
  expect(pages).toEqual([['a', 'b'], ['c'], ['huge'], ['d', 'e']]);
});

test('the command line lists every page', async () => {
  const gate = await startGate({ tools, config });
  await fill(gate, { a: 0.6, b: 0.6, c: 0 });
  const env = { SALLYPORT_URL: gate.url, SALLYPORT_OPERATOR_TOKEN: OPERATOR_TOKEN };
  const listed = JSON.parse((await sallyport(['pending', '--json'], { env })).stdout);
  expect(listed.map(({ id, args }) => [id, args.text.length])).toEqual([
    ['a', textOf(0.6).length],
    ['b', textOf(0.6).length],
    ['c', 0],
  ]);
});

test("Telegram's /pending lists every page", async () => {
  const { gate, chat } = await startChatGate({ config });
  await fill(gate, { a: 0.6, b: 0.6, c: 0 });
  chat.say('/pending');
  expect((await chat.message('3 waiting')).text).toMatch(/action a,.*action b,.*action c,/s);
});
