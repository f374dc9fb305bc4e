import { execFile } from 'node:child_process';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { AGENT_TOKEN, startGate } from '../harness/gate.js';
import { snippetsOf } from '../harness/snippets.js';

const PAGE = 'docs/sdk.md';
const MODELS = {
  'Vercel AI SDK': 'aiSdkModel',
  'LangChain JS': 'langChainModel',
  'OpenAI Agents': 'openAiModel',
};
const PACKAGES = ['ai', 'langchain', '@openai/agents', 'zod'];

const appFor = (model?: string) => `
  import * as models from ${JSON.stringify(new URL('../frameworks/models.js', import.meta.url))};
  export const model = await models.${model}?.([[['refund', { order: '114', amount: 40 }]]]);
  export const payments = {
    versionOf: () => 'v1',
    refund: async ({ order }) => (console.log('paying'), 'refunded ' + order),
  };`;

test.each(snippetsOf(PAGE, 'js'))('the example under $heading pays once', async ({ code, heading }) => {
  const gate = await startGate({ config: snippetsOf(PAGE, 'yaml')[0]?.code });
  const links = [['sallyport', '.'], ...PACKAGES.map((name) => [name, `node_modules/${name}`])];
  for (const [name, target] of links) {
    const link = join(gate.folder, 'node_modules', name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(resolve(target), link);
  }
  const files = {
    'package.json': '{"type": "module"}',
    'app.js': appFor(MODELS[heading]),
    'example.js': code,
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(gate.folder, name), text);

  const env = { SALLYPORT_URL: gate.url, SALLYPORT_TOKEN: AGENT_TOKEN };
  const finished = promisify(execFile)(process.execPath, ['example.js'], { cwd: gate.folder, env });
  if (heading === 'The client') await gate.approve(await gate.prompted());
  expect((await finished).stdout).toMatch(/^paying\n(refunded 11\d|Done)\n$/);
});
