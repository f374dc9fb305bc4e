import { expect, test } from 'vitest';
import { quoted, visible, visibleLines } from '../../src/wire/visible.js';

test('characters that hide or move text are shown as escapes', () => {
  expect(visible('a\u200bb\u202ec\n\u001b[2J\u{e0041}')).toBe('a\\u200bb\\u202ec\\n\\u001b[2J\\udb40\\udc41');
});

test('ordinary text of any script is left alone', () => {
  expect(visible('Grüße 東京 🐈')).toBe('Grüße 東京 🐈');
});

test('indented JSON stays equal when it is made visible', () => {
  const value = { note: 'a\u202e\nb' };
  const shown = visibleLines(JSON.stringify(value, null, 2));
  expect(shown).not.toContain('\u202e');
  expect(JSON.parse(shown)).toEqual(value);
});

test('a long quotation is cut', () => {
  expect(quoted('x'.repeat(81))).toBe(`"${'x'.repeat(77)}..."`);
});
