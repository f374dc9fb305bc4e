/**
 * Valid YAML that its writer cannot have meant. Each of these turns a name or a pattern into one that
 * matches nothing. They are found in the text as typed, so quoting a value always says "I mean this".
 */
import type { Complaint, Path } from '../../wire/fields.js';
import type { Json } from '../../wire/json.js';
import { describePlace, formatPath, type Problem } from './problem.js';
import type { Spelling, YamlFile } from './read-yaml.js';

const CURLY = '“”„‟‘’‚‛«»‹›´＂＇';
const CURLY_QUOTED = new RegExp(`^[${CURLY}](?:[^${CURLY}]*|.*[${CURLY}"'],?)$`, 's');
/** Tools that write YAML fold only text that is longer than this. */
const SHORTEST_FOLDED = 60;
/** Under these keys stand values that a call may hold, in which a comma is ordinary. */
const VALUE_KEYS = new Set<unknown>(['one_of', 'equals', 'set', 'schema', 'where', 'known']);
const PHRASE_KEYS = new Set<unknown>(['markers', 'keywords', 'intent']);
const PATTERN_KEYS = new Set<unknown>(['regex', 'glob', 'pattern', 'match']);

/** Every slip in the file, outside the parts that `isSkipped`. */
export function slipsIn(file: YamlFile, isSkipped: (path: Path) => boolean): Problem[] {
  const problems: Problem[] = [];
  const visit = (parent: Json, above: Path): void => {
    if (!(parent instanceof Map || Array.isArray(parent))) return;
    for (const [step, value] of parent.entries()) {
      const path = [...above, step];
      if (isSkipped(path)) continue;
      const [slip] = file.spellingsAt(parent, step).flatMap((spelling) => slipOf(spelling, path) ?? []);
      if (slip) {
        const { line, column } = file.locate(path);
        problems.push({
          level: slip.level ?? 'error',
          path: formatPath(path),
          line,
          column,
          message: `${describePlace(file.value, path)} ${slip.message}`,
          help: slip.help,
        });
      }
      visit(value, path);
    }
  };
  visit(file.value, []);
  return problems;
}

function slipOf({ style, typed, text }: Spelling, path: Path): Complaint | undefined {
  if (style === 'QUOTE_DOUBLE') return escapeSlip(typed);
  if (style === 'PLAIN') return plainSlip(typed, text, path);
  if (style !== 'QUOTE_SINGLE' && text.endsWith('\n') && PATTERN_KEYS.has(path.at(-1)))
    return {
      message: 'ends with a line break, which a value would have to hold too',
      help: "write it on one line in 'single quotes', or start the block with `|-`",
    };
  return undefined;
}

/** These escapes mean one thing to YAML, and another in a regex or a path. */
function escapeSlip(typed: string): Complaint | undefined {
  const found = typed.match(/\\./g)?.find((pair) => /[bLNP_]/.test(pair));
  if (!found) return undefined;
  const meaning = found === '\\b' ? 'a backspace' : 'an invisible character';
  return {
    message: `has \`${found}\` in double quotes, where it is ${meaning}`,
    help: "use 'single quotes', which keep a backslash",
  };
}

function plainSlip(typed: string, text: string, path: Path): Complaint | undefined {
  if (CURLY_QUOTED.test(text))
    return {
      message: 'is in curly quotes, which YAML keeps as part of the text',
      help: `use straight quotes: " or '`,
    };
  const isItem = typeof path.at(-1) === 'number';
  if (/\n\s*-\s/.test(typed))
    return {
      message: 'runs on into the `-` line below it, so the two are one text',
      help: 'indent every `-` of a list alike',
    };
  if (!isItem) return undefined;
  if (typed.includes('\n') && text.length <= SHORTEST_FOLDED)
    return {
      message: 'runs on into the next line, so the two are one item',
      help: 'start each item with `- `, or in [brackets] put a comma between them',
    };
  return text.includes(',') ? commaSlip(text, path) : undefined;
}

function commaSlip(text: string, path: Path): Complaint | undefined {
  if (path.at(-2) === 'scripts') return undefined;
  const complaint = {
    message: 'is one item, although it holds a comma',
    help: 'give each its own `- ` line, or put it in quotes if the comma is part of it',
  };
  // The key of an argument is the user's own word, and says nothing of what is below it.
  const keys = path.filter((_, index) => path[index - 1] !== 'args');
  const isPhrase = keys.some((key) => PHRASE_KEYS.has(key)) && /[^,\s]\s+[^,\s]/.test(text);
  if (!isPhrase && !keys.some((key) => VALUE_KEYS.has(key))) return complaint;
  return /,(?:\s|$)/.test(text) ? { ...complaint, level: 'warning' } : undefined;
}
