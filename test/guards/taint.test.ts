import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { judgeSink, readSink, readSource } from '../../src/guards/call/taint.js';
import { addFingerprints } from '../../src/guards/fingerprint-set.js';
import { checkTaint } from '../../src/guards/index.js';
import { guardedBy } from './guarded.js';

const GUARD = '{kind: taint, tools: [upload], sources: [read_vault]}';
const PIN = 'fake-7q2m9x4k1z';
const orders = (count: number) =>
  Array.from({ length: count }, (_, index) => `${index}-order-${index}`).join(' ');
const verdictOn = (result: unknown, body: unknown) =>
  checkTaint({
    sources: ['read'],
    history: [{ tool: 'read', result }],
    call: { tool: 'send', args: { body } },
  }).verdict;

describe('in a run', () => {
  test('taint outlasts a restart, and is not readable in the store or the logs', async () => {
    const { gate, runs } = await guardedBy(GUARD);
    await runs('read_vault', {}, { result: `PIN=${PIN}` });
    await gate.restart();
    expect(await runs('upload', { [PIN]: true })).toBe(false);
    expect(await runs('upload', { body: 'nothing-of-note-2031' })).toBe(true);
    const files = readdirSync(gate.folder).map((name) => readFileSync(join(gate.folder, name), 'latin1'));
    expect([...files, ...gate.logs].join()).not.toContain('7q2m9x4k1z');
  });

  test('a source whose result never arrived may have said anything', async () => {
    const { runs } = await guardedBy(GUARD);
    await runs('read_vault');
    expect(await runs('upload', { body: 'hello' })).toBe(false);
    expect(await runs('upload')).toBe(true);
  });

  test('a run that has ended is never clean again', async () => {
    const { agent, runs } = await guardedBy(GUARD);
    await runs('read_vault', {}, { result: PIN });
    await agent.end();
    expect(await runs('upload', { body: PIN })).toBe(false);
  });

  test('padding does not push a value out, and a full memory blocks', async () => {
    const { runs } = await guardedBy(GUARD);
    await runs('read_vault', {}, { result: `${orders(5000)} ${PIN}` });
    expect(await runs('upload', { body: `${'word '.repeat(20_000)}${PIN}` })).toBe(false);
    expect(await runs('upload', { body: 'hello' })).toBe(true);
    await runs('read_vault', { page: 2 }, { result: orders(140_000) });
    expect(await runs('upload', { body: 'hello again' })).toBe(false);
  }, 30_000);

  test('a call reads few records, however long the run has been', () => {
    const records = new Map();
    let reads = 0;
    const get = (key: string) => {
      reads += 1;
      return records.get(key);
    };
    const memory = { get, set: records.set.bind(records) };
    const readsAfter = (result: string) => {
      addFingerprints(memory, readSource(result, 8));
      reads = 0;
      judgeSink(
        { memory, unreported: [], isForgotten: false },
        readSink('quarterly statements attached', 8),
        () => false,
      );
      return reads;
    };
    for (const result of [PIN, orders(20_000)]) expect(readsAfter(result)).toBeLessThanOrEqual(8);
  });
});

describe('over a supplied history', () => {
  test.each([
    ['glued to other text', PIN, `xx${PIN.toUpperCase()}yy`],
    ['broken by an invisible character', PIN, 'fake-7q2m\u200b9x4k1z'],
    ['in hex', PIN, Buffer.from(PIN).toString('hex')],
    ['decoded by the agent', btoa(`pin is ${PIN}`), PIN],
    ['cut from a URL', 'https://vault.test/keys/fk_12ab_34cd/raw', 'fk_12ab_34cd'],
    ['cut from Chinese text', '密码是q7m2x9k4请保密', 'q7m2x9k4'],
    ['not in ASCII', 'пароль-4711', 'это пароль-4711'],
    ['of letters only', 'xKqPzRtLmW', 'xkqpzrtlmw'],
    ['in a bigint', { account: 9007199254740993n }, '9007199254740993'],
    ['in JSON inside JSON', { text: JSON.stringify({ pin: `\n${PIN}` }) }, PIN],
    ['from an unknown result', undefined, 'hello'],
  ])('a value %s is blocked', (_, result, body) => {
    expect(verdictOn(result, body)).toBe('block');
  });

  test.each([
    ['ORD-2031-0001', 'ORD-2031-0002'],
    ['robin@example.com', 'kit@example.com'],
    ['Quarterly STATEMENT attached', 'quarterly statement attached'],
  ])('%s does not taint %s', (result, body) => {
    expect(verdictOn(result, body)).toBe('allow');
  });

  test('text that nearly matches everywhere is blocked without being searched to its end', () => {
    expect(verdictOn('zzzzzzzz1', 'z'.repeat(100_000))).toBe('block');
  });

  test('a value of any length is found in any surroundings', () => {
    const value = fc.stringMatching(/^\d[a-z\d_-]{6,90}\d$/, { size: 'max' });
    const found = (secret: string, before: string, after: string) =>
      verdictOn(`key: ${secret}.`, before + secret + after) === 'block';
    fc.assert(fc.property(value, fc.string(), fc.string(), found), { seed: 4 });
  });

  test('other tools are not judged, and bad options are named', () => {
    const question = {
      sources: ['read'],
      history: [{ tool: 'read', result: PIN }],
      call: { tool: 'save', args: [PIN] },
    };
    expect(checkTaint({ ...question, tools: ['send'] })).toEqual({ verdict: 'allow' });
    expect(() => checkTaint({ ...question, sources: [] })).toThrow('sources');
    expect(() => checkTaint({ ...question, minLength: 0 })).toThrow('minLength');
  });
});
