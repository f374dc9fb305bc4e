/** The entries of `allow`, `except` and `deny`. Allowing reads a command narrowly, and the others read it widely. */
import { isKnown, programOf } from './words.js';

type Match = 'yes' | 'maybe' | 'no';

const SHORT_FLAGS = /^-[a-z]{1,3}$/i;
/** An option before a subcommand may take the next word as its value, unless it is one of these. */
const WITHOUT_VALUE = /=|^\+|^--no-/;

export function wordsOfEntry(entry: string): string[] {
  return entry.trim().split(/\s+/);
}

export function startsWith(command: string[], entry: string[]): boolean {
  return entry.every((word, index) => command[index] === word);
}

/** Whether the command is the entry under any path, with options anywhere. `maybe` hangs on an expansion. */
export function amountsTo(command: string[], [program = '', ...rest]: string[]): Match {
  if (programOf(command[0] ?? '') !== programOf(program)) return 'no';
  const args = command.slice(1);
  const subcommands = rest.filter((word) => !isOption(word));
  const match = hasSubcommands(args, subcommands);
  if (match === 'no' || rest.filter(isOption).every((flag) => hasFlag(args, flag))) return match;
  return args.every(isKnown) ? 'no' : 'maybe';
}

function isOption(word: string): boolean {
  return /^[-+]/.test(word);
}

function hasSubcommands(args: string[], subcommands: string[]): Match {
  let found = 0;
  let otherwise: Match = 'no';
  let mayBeValue = false;
  for (const word of args) {
    if (found === subcommands.length) break;
    if (word === subcommands[found]) found += 1;
    else if (!isKnown(word)) otherwise = 'maybe';
    else if (!isOption(word) && !mayBeValue) break;
    mayBeValue = isOption(word) && !WITHOUT_VALUE.test(word);
  }
  return found === subcommands.length ? 'yes' : otherwise;
}

function hasFlag(args: string[], flag: string): boolean {
  if (!SHORT_FLAGS.test(flag)) return args.some((word) => spells(word, flag));
  // A value may follow the letters directly, as in `-i.bak`.
  const letters = args.map((word) => /^-\w+/.exec(word)?.[0] ?? '').join('');
  return Array.from(flag).every((letter) => letters.includes(letter));
}

/** Git and GNU programs take the start of a long option for the whole. */
function spells(word: string, flag: string): boolean {
  if (word === flag || word.startsWith(`${flag}=`)) return true;
  const [name] = /^--[^=]+/.exec(word) ?? [];
  return name !== undefined && !flag.includes('=') && flag.startsWith(name);
}
