/** Programs and builtins whose arguments are another command. */
import { type Options, readOptions, type Syntax } from './options.js';
import { isKnown, maySplit, programOf, UNKNOWN } from './words.js';

/** What a wrapper goes on to do: run a command, run a script, or set a variable. */
type Effect = { words: string[] } | { script: string } | 'assignment';
type Wrapper = (args: string[], input: string) => Effect[];

const UNREADABLE: Effect = { words: [UNKNOWN] };
const FIND_ACTIONS = ['-exec', '-execdir', '-ok', '-okdir'];

const env = withOptions(
  { short: 'i0vu:C:S:', long: 'ignore-environment null debug unset: chdir: split-string:' },
  ({ given, operands }) => {
    const split = given.get('S') ?? given.get('split-string');
    if (split === undefined) return afterAssignments(operands);
    // `env -S` splits by rules of its own, which are only close to the shell's.
    return [UNREADABLE, { script: ['env', split, ...operands].join(' ') }];
  },
);

const sudo = withOptions(
  {
    short: 'AbEHknPSisu:g:h:p:C:D:R:T:U:r:t:',
    long: 'preserve-env set-home non-interactive stdin login shell user: group: host: prompt: chdir:',
  },
  ({ given, operands }, input) => {
    const opensShell = ['i', 's', 'login', 'shell'].some((name) => given.has(name));
    return opensShell && operands.length === 0 ? [{ script: input }] : afterAssignments(operands);
  },
);

const xargs = withOptions(
  {
    short: '0rtpxoiI:J:n:L:P:s:d:E:a:',
    long: 'null no-run-if-empty verbose exit replace max-args: max-procs: max-chars: delimiter: arg-file:',
  },
  ({ given, operands }) => {
    const words = operands.length > 0 ? operands : ['echo'];
    const mark = ['I', 'J', 'i', 'replace'].map((name) => given.get(name)).find((text) => text !== undefined);
    return [{ words: [...(mark === undefined ? words : filledIn(words, mark || '{}')), UNKNOWN] }];
  },
);

const shell = withOptions(
  { short: 'celuxvnfso:', long: 'login noprofile norc posix version' },
  ({ given, operands }, input) => {
    const [first] = operands;
    if (given.has('version')) return [];
    if (first?.startsWith('+')) return [UNREADABLE, ...operands.map((script) => ({ script }))];
    if (given.has('c')) return [{ script: first ?? '' }];
    return first === undefined || given.has('s') ? [{ script: input }] : source(operands, input);
  },
);

const su = withOptions({ short: 'lmpc:s:', long: 'login command: shell:' }, ({ given, operands }, input) => {
  const later = operands.includes('-c') ? operands[operands.indexOf('-c') + 1] : undefined;
  return [UNREADABLE, { script: given.get('c') ?? given.get('command') ?? later ?? input }];
});

const WRAPPERS = new Map<string, Wrapper>(
  Object.entries({
    env,
    sudo,
    doas: sudo,
    su,
    xargs,
    find,
    source,
    '.': source,
    ...Object.fromEntries(['sh', 'bash', 'dash', 'ash', 'zsh', 'ksh'].map((name) => [name, shell])),
    nohup: prefix({}),
    builtin: prefix({}),
    busybox: prefix({}),
    exec: prefix({ short: 'cla:' }),
    setsid: prefix({ short: 'cfw', long: 'ctty fork wait' }),
    nice: prefix({ short: '0123456789n:', long: 'adjustment:' }),
    ionice: prefix({ short: 'tc:n:', long: 'ignore class: classdata:' }),
    stdbuf: prefix({ short: 'i:o:e:', long: 'input: output: error:' }),
    time: prefix({ short: 'pvlf:', long: 'portability verbose format:' }),
    timeout: prefix({ short: 'vk:s:', long: 'foreground preserve-status verbose kill-after: signal:' }, 1),
    chroot: prefix({ long: 'userspec: groups:' }, 1),
    command: withOptions({ short: 'pvV' }, ({ given, operands }) =>
      given.has('v') || given.has('V') ? [] : [{ words: operands }],
    ),
    eval: withOptions({}, ({ operands }) => [{ script: operands.join(' ') }]),
    watch: withOptions({ short: 'bcdegtn:', long: 'color differences interval:' }, ({ operands }) => [
      { script: operands.join(' ') },
    ]),
    trap: withOptions({ short: 'lp' }, ({ operands }) => [{ script: operands[0] ?? '' }]),
    alias: (args) => [UNREADABLE, ...args.map((word) => ({ script: word.slice(word.indexOf('=') + 1) }))],
    printf,
    test,
    '[': test,
  } satisfies Record<string, Wrapper>),
);

/** `input` is the text on the command's standard input. */
export function effectsOf([name = '', ...args]: string[], input: string): Effect[] {
  return WRAPPERS.get(programOf(name))?.(args, input) ?? [];
}

function withOptions(syntax: Syntax, effects: (options: Options, input: string) => Effect[]): Wrapper {
  return (args, input) => {
    const options = readOptions(args, syntax);
    return [...effects(options, input), ...(options.isCertain ? [] : [UNREADABLE])];
  };
}

/** A wrapper whose command follows its options and `ownOperands` more words. */
function prefix(syntax: Syntax, ownOperands = 0): Wrapper {
  return withOptions(syntax, ({ operands }) => [
    { words: operands.slice(ownOperands) },
    ...(operands.slice(0, ownOperands).every(isKnown) ? [] : [UNREADABLE]),
  ]);
}

function afterAssignments(words: string[]): Effect[] {
  const start = words.findIndex((word) => !word.includes('='));
  if (start === 0 || words.length === 0) return [{ words }];
  return ['assignment', { words: start < 0 ? [] : words.slice(start) }];
}

function filledIn(words: string[], mark: string): string[] {
  return words.map((word) => word.replaceAll(mark, UNKNOWN));
}

function find(args: string[]): Effect[] {
  const commands: string[][] = [];
  let open: string[] | undefined;
  for (const word of args) {
    if (word === ';' || (word === '+' && open?.at(-1) === '{}')) open = undefined;
    else if (open) open.push(word);
    else if (FIND_ACTIONS.includes(word)) {
      open = [];
      commands.push(open);
    }
  }
  const effects = commands.map((words) => ({ words: filledIn(words, '{}') }));
  return args.every(isKnown) ? effects : [...effects, UNREADABLE];
}

/** A script on disk is a program like any other. One that comes from a pipe is not. */
function source([file = '']: string[], input: string): Effect[] {
  return !isKnown(file) || /(?:^|\/)(?:dev|proc)\//.test(file) ? [UNREADABLE, { script: input }] : [];
}

/** `-v` and `%n` set a variable, and a format that is not known could hold either. */
function printf([first = '', second = '']: string[]): Effect[] {
  const format = first === '--' ? second : first;
  if (first.startsWith('-v') || /%[^a-z%]*[hjltz]*n/.test(format)) return ['assignment'];
  return isKnown(format) ? [] : [UNREADABLE];
}

/** `-v` takes a variable's name, and the shell runs any substitution in that name's subscript. */
function test(args: string[]): Effect[] {
  const mayHaveSubscript = (word = ''): boolean => word.includes('[') || !isKnown(word);
  const mayEvaluate = (word: string, at: number): boolean =>
    word === '-v' || maySplit(word) || (!isKnown(word) && mayHaveSubscript(args[at + 1]));
  return args.some(mayEvaluate) ? [UNREADABLE] : [];
}
