import { SallyportError } from './errors.js';

export type Matcher = (value: string) => boolean;

/** The code points that one place in a pattern accepts. */
interface CharacterSet {
  negated: boolean;
  ranges: [low: number, high: number][];
}
/** The part of a pattern between two stars. */
type Chunk = CharacterSet[];

const SLASH = 0x2f;
const ANY_BUT_SLASH: CharacterSet = { negated: true, ranges: [[SLASH, SLASH]] };
const MEMBER = String.raw`(?:\\.|[^\\\]\-])`;
const RANGE = new RegExp(`(${MEMBER})(?:-(${MEMBER}))?`, 'gsu');
const TOKEN = new RegExp(String.raw`\*+|\[(\^|(?!\^))((?:${MEMBER}(?:-${MEMBER})?)+)\]|\\.|[^\\[]`, 'gsuy');
const ANY: CharacterSet = { negated: true, ranges: [] };
const PARENT_SEGMENT = /(?:^|[/\\])\.\.(?:$|[/\\])/;

/**
 * Go's `path.Match`, and a whole `**` segment spans folders: none or more, or one or more when it is
 * last. A pattern with `**` matches no value that has a `..` segment. Matching takes time in
 * proportion to the value's length times the pattern's, at worst.
 */
export function compileGlob(pattern: string): Matcher {
  const segments = pattern.split('/');
  if (!segments.includes('**')) return compileStars(pattern);
  if (segments.at(-1) === '**') segments.push('*');
  const steps = segments.map((segment) => (segment === '**' ? segment : compileStars(segment)));
  return (value) => !PARENT_SEGMENT.test(value) && matchSegments(steps, value.split('/'));
}

/** A tool's name is not a path, so here `*` and `?` match a slash too. */
export function compileToolGlob(pattern: string): Matcher {
  const matches = compileStars(pattern, ANY);
  if (!pattern.includes('**/')) return matches;
  const matchesAsPath = compileGlob(pattern);
  return (tool) => matches(tool) || matchesAsPath(tool);
}

/** Whether some tool's name could match both patterns. */
export function toolGlobsOverlap(one: string, other: string): boolean {
  const stepsOf = (pattern: string): (CharacterSet | '*')[] =>
    chunksOf(pattern.replaceAll('**/', '*'), ANY).flatMap((chunk, index) =>
      index ? ['*' as const, ...chunk] : chunk,
    );
  const [left, right] = [stepsOf(one), stepsOf(other)];
  const width = right.length + 1;
  // Each number is a pair of places, one in each pattern, that the same text can lead to.
  const reached = new Set([0]);
  for (const place of reached) {
    const [mine, theirs] = [left[Math.floor(place / width)], right[place % width]];
    if (!mine && !theirs) return true;
    if (mine === '*' || theirs === '*') {
      if (mine) reached.add(place + width);
      if (theirs) reached.add(place + 1);
    } else if (mine && theirs && shareCharacter(mine, theirs)) reached.add(place + width + 1);
  }
  return false;
}

/** If two sets overlap, their lowest shared character is 0, starts a range, or comes right after one. */
function shareCharacter(one: CharacterSet, other: CharacterSet): boolean {
  const edges = [...one.ranges, ...other.ranges].flatMap(([low, high]) => [low, high + 1]);
  return [0, ...edges].some((point) => accepts(one, point) && accepts(other, point));
}

function accepts({ negated, ranges }: CharacterSet, point: number): boolean {
  return ranges.some(([low, high]) => low <= point && point <= high) !== negated;
}

/** After a mismatch, only the latest `**` takes another segment. Retrying an earlier one cannot help. */
function matchSegments(steps: (Matcher | '**')[], segments: string[]): boolean {
  let step = 0;
  let at = 0;
  let retryStep = -1;
  let retryAt = 0;
  while (at < segments.length) {
    const matches = steps[step];
    if (matches === '**') {
      retryStep = ++step;
      retryAt = at;
    } else if (matches?.(segments[at] ?? '')) {
      step += 1;
      at += 1;
    } else if (retryStep >= 0) {
      step = retryStep;
      at = ++retryAt;
    } else return false;
  }
  return step === steps.length;
}

/** `wild` is what `*` and `?` accept. */
function compileStars(pattern: string, wild = ANY_BUT_SLASH): Matcher {
  const [head = [], ...starred] = chunksOf(pattern, wild);
  return (value) => {
    let at = endOfChunk(head, value, 0);
    for (const chunk of starred) {
      if (at < 0) return false;
      at = endAfterStar(chunk, value, at, chunk === starred.at(-1), wild);
    }
    return at === value.length;
  };
}

/** Where the earliest match of a chunk ends, when a star before it may skip what `wild` accepts. */
function endAfterStar(
  chunk: Chunk,
  value: string,
  from: number,
  mustFinish: boolean,
  wild: CharacterSet,
): number {
  for (let at = from; ; ) {
    const end = endOfChunk(chunk, value, at);
    if (mustFinish ? end === value.length : end >= 0) return end;
    const skipped = value.codePointAt(at);
    if (skipped === undefined || !accepts(wild, skipped)) return -1;
    at += widthOf(skipped);
  }
}

function endOfChunk(chunk: Chunk, value: string, from: number): number {
  let at = from;
  for (const set of chunk) {
    const point = value.codePointAt(at);
    if (point === undefined || !accepts(set, point)) return -1;
    at += widthOf(point);
  }
  return at;
}

function widthOf(codePoint: number): number {
  return codePoint > 0xffff ? 2 : 1;
}

function chunksOf(pattern: string, wild: CharacterSet): Chunk[] {
  const chunks: Chunk[] = [[]];
  let read = 0;
  for (const [token, caret, members] of pattern.matchAll(TOKEN)) {
    read += token.length;
    if (token.startsWith('*')) chunks.push([]);
    else chunks.at(-1)?.push(members ? classOf(members, caret === '^') : singleOf(token, wild));
  }
  if (read === pattern.length) return chunks;
  const problem =
    pattern[read] === '[' ? 'a `[` class is empty, unclosed or has a loose `-`' : 'a `\\` escapes nothing';
  throw new SallyportError('bad_input', problem);
}

function classOf(members: string, negated: boolean): CharacterSet {
  const ranges = Array.from(members.matchAll(RANGE), ([, low = '', high = low]) => rangeOf(low, high));
  return { negated, ranges };
}

function singleOf(token: string, wild: CharacterSet): CharacterSet {
  return token === '?' ? wild : { negated: false, ranges: [rangeOf(token, token)] };
}

function rangeOf(low: string, high: string): [number, number] {
  const pointOf = (member: string): number => member.codePointAt(member.startsWith('\\') ? 1 : 0) ?? 0;
  return [pointOf(low), pointOf(high)];
}
