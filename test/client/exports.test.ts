import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';

const { exports: entries } = JSON.parse(readFileSync('package.json', 'utf8'));

const PROMISED = {
  './client': ['GateRefusal', 'SallyportError', 'createClient', 'obtainPermit', 'startRun'],
  './ai-sdk': ['withGate'],
  './langchain': ['gateMiddleware'],
  './openai-agents': ['gateAgent', 'tool'],
  './guards': ['checkTaint'],
  './contracts': ['buildContracts', 'contract'],
  './egress': ['EgressError', 'guardedFetch', 'isPublicAddress'],
};

test('the package offers what the docs promise, and nothing more', async () => {
  expect(Object.keys(entries)).toEqual([...Object.keys(PROMISED), './package.json']);
  for (const [entry, names] of Object.entries(PROMISED)) {
    const offered = await import(new URL(`../../${entries[entry]}`, import.meta.url).href);
    expect(Object.keys(offered).sort(), entry).toEqual(names);
  }
});
