/** POSIX paths as text. Nothing here looks at a disk, so the answer is the same on every host. */
import { posix } from 'node:path';
import { compileGlob, type Matcher } from '../../wire/glob.js';
import { LIMITS } from '../../wire/limits.js';

/** A flaw continues "the value ...", and holds nothing of the value. */
export type Resolved = { path: string } | { flaw: string };

/** Spellings that name one file to us and may name another to the tool. */
const AMBIGUITIES: [RegExp, string][] = [
  [/^$/, 'is empty'],
  [/[\p{Cc}\p{Cs}]/u, 'holds a control character or broken Unicode'],
  [/^\s|\s$/, 'starts or ends with a space'],
  [/\\/, 'holds a backslash'],
  [/^(?:~|\$\{|\$[A-Z_]+(?:\/|$))/, 'starts with `~` or a variable, which only the tool can expand'],
  [/^(?:file:|[a-z]:|[a-z][a-z\d+.-]*:\/\/|\/\/)/i, 'starts like a URL, a drive or a network share'],
];

/** The absolute path, with no `.`, `..`, doubled or final slash. */
export function resolvePath(text: string, cwd?: string): Resolved {
  const flaw = flawOf(text);
  if (flaw) return { flaw };
  if (text.startsWith('/')) return { path: posix.resolve(text) };
  if (!cwd?.startsWith('/') || flawOf(cwd))
    return { flaw: 'is a relative path, with no absolute `cwd` to resolve it against' };
  return { path: posix.resolve(cwd, text) };
}

/** Whether a resolved path is the resolved root or lies below it. Letter case counts. */
export function isUnder(path: string, root: string): boolean {
  return path === root || path.startsWith(root === '/' ? root : `${root}/`);
}

/**
 * Matches the resolved paths that a glob names, and all below them. Without a leading slash it
 * applies in every folder. Letter case and Unicode form are ignored, as some file systems do.
 */
export function compileDeniedPaths(pattern: string): Matcher {
  if (/^[~$]|^[a-z]:|\\\w/i.test(pattern) || pattern.split('/').includes('..'))
    throw new Error('write it with `/`, and without `~`, `..`, a variable or a drive');
  const anchored = posix.normalize(pattern.startsWith('/') ? pattern : `**/${pattern}`);
  const itself = foldPath(anchored).replace(/(?:\/\*\*)*\/?$/, '');
  const matchers = [compileGlob(itself), compileGlob(`${itself}/**`)];
  return (path) => {
    const candidate = foldPath(path);
    return matchers.some((matches) => matches(candidate));
  };
}

function flawOf(text: string): string | undefined {
  if (text.length > LIMITS.pathLength) return `is longer than ${LIMITS.pathLength} characters`;
  return AMBIGUITIES.find(([spelling]) => spelling.test(text))?.[1];
}

/** Through upper case, so that letters with two lower-case forms (`s` and `ſ`) meet. */
export function foldPath(text: string): string {
  return text.toUpperCase().toLowerCase().replaceAll('ς', 'σ').normalize('NFC');
}
