import { SallyportError } from './errors.js';
import { type Json, JsonNumber, type JsonObject } from './json.js';
import { LIMITS } from './limits.js';
import { quoted } from './visible.js';

const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
// biome-ignore lint/suspicious/noControlCharactersInRegex: JSON forbids them inside a string.
const STRING_STOP = /["\\\u0000-\u001f]/g;

/**
 * Reads JSON strictly and exactly: numbers keep their spelling, and duplicate keys, trailing data
 * and deep nesting are refused. Errors give a position, never a value.
 */
export function parseJson(
  text: string,
  { maxDepth }: { maxDepth: number } = { maxDepth: LIMITS.jsonDepth },
): Json {
  return new Reader(text, maxDepth).document();
}

class Reader {
  private at = 0;

  constructor(
    private readonly text: string,
    private readonly maxDepth: number,
  ) {}

  document(): Json {
    const value = this.value(1);
    if (this.peek() !== undefined) this.fail('trailing data after the value');
    return value;
  }

  private value(depth: number): Json {
    switch (this.peek()) {
      case '"':
        return this.string();
      case '{':
        return this.object(depth);
      case '[':
        return this.array(depth);
      case 't':
        return this.word('true', true);
      case 'f':
        return this.word('false', false);
      case 'n':
        return this.word('null', null);
      default:
        return this.number();
    }
  }

  private object(depth: number): JsonObject {
    const object: JsonObject = new Map();
    this.enter(depth);
    if (this.take('}')) return object;
    do {
      if (this.peek() !== '"') this.expected('a quoted key');
      const key = this.string();
      if (object.has(key)) this.fail(`duplicate key ${quoted(key)}`);
      if (!this.take(':')) this.expected('`:`');
      object.set(key, this.value(depth + 1));
    } while (this.take(','));
    if (!this.take('}')) this.expected('`,` or `}`');
    return object;
  }

  private array(depth: number): Json[] {
    const items: Json[] = [];
    this.enter(depth);
    if (this.take(']')) return items;
    do items.push(this.value(depth + 1));
    while (this.take(','));
    if (!this.take(']')) this.expected('`,` or `]`');
    return items;
  }

  private string(): string {
    const start = this.at;
    let escaped = false;
    STRING_STOP.lastIndex = start + 1;
    while (STRING_STOP.test(this.text)) {
      this.at = STRING_STOP.lastIndex;
      const stop = this.text[this.at - 1];
      if (stop === '"') return escaped ? this.unescape(start) : this.text.slice(start + 1, this.at - 1);
      if (stop !== '\\') this.fail('a control character in a string must be escaped');
      escaped = true;
      STRING_STOP.lastIndex += 1;
    }
    this.at = start;
    return this.fail('a string is never closed');
  }

  /** A lone surrogate becomes U+FFFD, as in Go, whose hashes ours must equal. */
  private unescape(start: number): string {
    try {
      return (JSON.parse(this.text.slice(start, this.at)) as string).toWellFormed();
    } catch {
      this.at = start;
      return this.fail('a string has a bad escape');
    }
  }

  private number(): JsonNumber {
    const start = this.at;
    NUMBER.lastIndex = start;
    if (!NUMBER.test(this.text)) this.expected('a value');
    this.at = NUMBER.lastIndex;
    return new JsonNumber(this.text.slice(start, this.at));
  }

  private word<Value>(word: string, value: Value): Value {
    if (!this.text.startsWith(word, this.at)) this.expected('a value');
    this.at += word.length;
    return value;
  }

  private enter(depth: number): void {
    if (depth > this.maxDepth) this.fail(`nested more than ${this.maxDepth} levels deep`);
    this.at += 1;
  }

  /** The next character that is not white space. */
  private peek(): string | undefined {
    let next = this.text[this.at];
    while (next === ' ' || next === '\n' || next === '\t' || next === '\r') next = this.text[++this.at];
    return next;
  }

  private take(character: string): boolean {
    if (this.peek() !== character) return false;
    this.at += 1;
    return true;
  }

  private expected(what: string): never {
    return this.fail(this.at < this.text.length ? `expected ${what}` : `the text ends before ${what}`);
  }

  private fail(problem: string): never {
    throw new SallyportError('bad_input', `invalid JSON at position ${this.at}: ${problem}`);
  }
}
