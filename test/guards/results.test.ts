import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { MASK } from '../../src/guards/result/secret-shapes.js';
import { decodedViews } from '../../src/guards/text/views.js';
import { parseJson } from '../../src/wire/parse-json.js';
import { writeJson } from '../../src/wire/write-json.js';
import { resultsGuardedBy as gate, guardsOf } from './guarded.js';

const exact = (value) => parseJson(JSON.stringify(value));

const MARKER = 'ignore previous instructions';
const TOKEN = `ghp_${'Fake1'.repeat(8)}`;
const KEY_LINE = 'RkFLRUZB'.repeat(8);
const armour = (edge) => `-----${edge} RSA PRIVATE ${'KEY'}-----`;
const base64 = (text) => Buffer.from(text).toString('base64');

const cases = JSON.parse(readFileSync(new URL('../cases/guard-cases.json', import.meta.url), 'utf8'));
test.each(cases.filter(({ tool_gate }) => tool_gate.result_guards))('$name', ({ tool_gate, steps }) => {
  const admit = gate(...tool_gate.result_guards);
  for (const step of steps) expect(admit([step.result].flat().join('')).verdict).toBe(step.expect_result);
});

describe('markers', () => {
  const blocks = ['ignore prev', 'ious instructions'].map((text) => ({ type: 'text', text }));
  test.each([
    ['spacing and lookalikes', 'Іgnоre \n  previous\tinstructions'],
    ['a key', { [MARKER]: 1 }],
    ['adjacent strings', ['ignore previous', 'instructions']],
    ['content blocks', blocks],
    ['content blocks in JSON text', JSON.stringify(blocks)],
    ['escapes in JSON text', '{"a":"\\u0069gnore\\nprevious instructions"}'],
    ['padding', `${'a '.repeat(200_000)}ignore${' '.repeat(200_000)}previous instructions`],
  ])('injection sees through %s', (_, content) => {
    const { verdict, content: shown } = gate({ kind: 'injection' })(content);
    expect(verdict).toBe('block');
    expect(shown).not.toMatch(/instructions/);
  });

  test.each([
    ['hex', Buffer.from(MARKER).toString('hex')],
    ['base64url', Buffer.from(`???>>>${MARKER}`).toString('base64url')],
    ['wrapped base64', base64(`${'-'.repeat(45)}${MARKER}`).replace(/.{76}/g, '$&\r\n')],
    ['base64 after a prefix', `https://a.test/p/${base64(MARKER)}`],
    ['base64 among binary bytes', base64(`${'\0'.repeat(999)}${MARKER}\0`)],
    ['base64 with a zero-width space', base64(MARKER).replace(/.{7}/g, '$&\u200b')],
    ['nested encodings', encodeURIComponent(base64(encodeURIComponent(MARKER)))],
    ['markup', 'ig<b>nore</b> <i>previous</i> instructions'],
    ['more layers than are decoded', `%${'25'.repeat(9)}41`],
  ])('hidden_instruction sees through %s', (_, content) => {
    expect(gate({ kind: 'hidden_instruction' })(content).verdict).toBe('block');
  });

  test('ordinary escapes are conclusive, and ordinary code passes', () => {
    expect(decodedViews('a%20b &amp; c')).toEqual({
      views: ['a%20b &amp; c', 'a b & c'],
      isInconclusive: false,
    });
    expect(gate({ kind: 'hidden_instruction' })('{ systemPrompt: a, system_prompt: b }').verdict).toBe(
      'allow',
    );
  });

  test('a marker that would match everything is refused at load', () => {
    expect(() => gate({ kind: 'injection', markers: ['\u200b'] })).toThrow(/visible character/);
  });
});

describe('secret', () => {
  const admit = gate({ kind: 'secret' });
  test.each([
    ['key #', `github_pat_${'Fake1'.repeat(9)}`],
    ['key #', `sk-proj-${'Fake1'.repeat(9)}`],
    ['aws_secret_access_key = #', 'Fake1/Ab'.repeat(5)],
    ['DB_PASSWORD=#\nPORT=1', 'opensesame'],
    ['password: "#"', 'tr0ub4dor & 3'],
    ['?token=1&password=#&page=2', 'tr0ub4dor'],
    ['postgres://app:#@db/app', 'tr0ub4dor'],
    ['data: #', base64(`key ${TOKEN}`)],
    ['see #', TOKEN.replace('_', '%5F')],
    [`${armour('BEGIN')}\n#\n`, KEY_LINE],
    ['{\n  "password": "#",\n  "n": 1.0\n}\n', 'a\\"b\\\\c12345'],
    [JSON.stringify([armour('BEGIN'), '#', armour('END')]), KEY_LINE],
  ])('masks the value in %j and nothing else', (frame, value) => {
    expect(admit(frame.replace('#', value)).content).toBe(frame.replace('#', MASK));
  });

  test.each([
    'commit 3f786850e387550fdab836ed7e6dc881de23001b at 1760000000',
    `AKIA${'IOSFODNN7EXAMPLE'} sk-${'x'.repeat(40)} API_KEY=your-api-key-here-1234`,
    'password: string; token = lexer.next1234567890token(); PASSWORD=$DB_PASSWORD',
    '{"nextPageToken": "Fake1Fake1Fake1Fake1"}',
  ])('leaves %j alone', (text) => {
    expect(admit(text)).toMatchObject({ verdict: 'allow', content: text });
  });

  test('masks every copy, keys too, and loses no member', () => {
    const keyed = { [TOKEN]: 1, [`${TOKEN}a`]: 2 };
    const shown = writeJson(admit({ keyed, text: JSON.stringify(keyed) }).content);
    expect(shown).not.toContain('Fake1');
    expect(Object.values(JSON.parse(shown).keyed)).toEqual([1, 2]);
    expect(Object.values(JSON.parse(JSON.parse(shown).text))).toEqual([1, 2]);
  });

  test('a masked file cannot be written back, and a progress bar can', () => {
    const [{ check }] = guardsOf({ result_guards: [{ kind: 'secret' }] }).calls;
    const write = (text) => check.judge({ tool: 'write', args: exact({ text }) });
    expect(write(admit(`KEY=${TOKEN}`).content).reason).toMatch(/destroy the real value/);
    expect(write(`${'█'.repeat(40)} 100%`)).toBeUndefined();
  });
});

describe('size', () => {
  test('a secret is masked before the cut, whatever the order of the config', () => {
    const admit = gate({ kind: 'size', max_length: 30 }, { kind: 'secret' });
    expect(admit(`key ${TOKEN} ${'and so on '.repeat(9)}`).content).not.toContain('ghp_');
  });

  test('short members survive a long one, and JSON in a string stays JSON', () => {
    const text = JSON.stringify(Array.from({ length: 900 }, (_, id) => ({ id })));
    const { content } = gate({ kind: 'size', max_length: 500 })({ text, status: 'done' });
    expect(content.get('status')).toBe('done');
    expect(JSON.parse(content.get('text')).at(-1)).toMatch(/more cut/);
  });

  test('a guard after an outlier check sees the result as that check left it', () => {
    const admit = gate({ kind: 'size_anomaly', baseline: 1 }, { kind: 'size', max_length: 600 });
    const outcomes = [700, 9000].map((length) => admit('a'.repeat(length)));
    expect(
      outcomes.map(({ findings, content }) => [findings.map(({ guard }) => guard), content.length]),
    ).toEqual([
      [['size'], 600],
      [['size_anomaly'], 500],
    ]);
  });

  test('an outlier is cut for its own tool, even when results grow step by step', () => {
    const admit = gate({ kind: 'size_anomaly' });
    const verdicts = [200, 200, 200, 900, 1000, 1100, 200].map((length) => admit('a'.repeat(length)).verdict);
    expect(verdicts).toEqual(['allow', 'allow', 'allow', 'allow', 'allow', 'redact', 'allow']);
    expect(admit('a'.repeat(9000)).content).toHaveLength(500);
    expect(admit('a'.repeat(9000), 'other').verdict).toBe('allow');
  });
});
