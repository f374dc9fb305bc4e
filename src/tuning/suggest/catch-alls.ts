/** Recognises entries of an allow list that would admit far more than the calls that humans approved. */
import { programOf } from '../../guards/shell/words.js';

const oneOf = (words: string): string => `(?:${words.trim().split(/\s+/).join('|')})`;

/** Anyone can get an address at these, under whichever country's suffix. */
const PUBLIC_MAIL = new RegExp(
  `(?:^|\\.)${oneOf(`
    gmail googlemail outlook hotmail live msn yahoo ymail rocketmail aol icloud me mac proton protonmail pm
    gmx web mail email yandex ya zoho zohomail fastmail hey tuta tutanota tutamail posteo mailbox duck qq
    foxmail 163 126 sina sohu naver daum hanmail rediffmail inbox bk list rambler seznam wp o2 onet interia
    libero orange free laposte wanadoo t-online freenet btinternet comcast verizon att sbcglobal cox uol bol
    mailinator guerrillamail yopmail`)}\\.(?:com?\\.|net\\.)?[a-z]{2,3}$`,
);
/** Under these, each subdomain has another owner. */
const SHARED_SUFFIX = /^(?:[^.]+|(?:com?|org|net|gov|edu|ac)\.[a-z]{2}|onmicrosoft\.com)$/;

const SYSTEM_FOLDER =
  /^\/(?:etc|bin|sbin|lib\w*|boot|dev|proc|sys|run|usr|system|library|private\/etc)(?:\/|$)/i;
const SHARED_FOLDER = /^\/(?:[^/]*|(?:home|users|var|private|mnt|media|volumes)\/[^/]+)$/i;

/** These programs can run, send or destroy anything, whatever their first arguments are. */
const OPEN_ENDED = new RegExp(
  `^${oneOf(`
    sudo doas su env xargs eval exec command builtin source \\. nohup nice time timeout watch setsid stdbuf
    busybox parallel ssh scp sftp rsync curl wget nc ncat socat telnet find [gm]?awk sed tar vim? tee cp mv
    ln rm rmdir dd shred chmod chown kill pkill killall crontab psql mysql sqlite3`)}$`,
);
const INTERPRETER = new RegExp(
  `^${oneOf('(?:ba|z|da|k|c|tc|fi)?sh pwsh powershell python pypy node nodejs tsx ts-node ruby perl php lua java rscript osascript')}[\\d.]*$`,
  'i',
);
/** Subcommands whose next word says what really happens. */
const RUNNER =
  /^(?:run|run-script|exec|x|dlx|eval|install|i|add|tool|compose|container|config|api|shell|submodule|bisect)$/;
/** A prefix admits any further word, and after these subcommands each word is one more thing to overwrite or remove. */
const DESTRUCTIVE = /^(?:push|publish|delete|destroy|drop|remove|rm|rmi|prune|reset|clean|restore)$/;

export function isNarrowDomain(domain: string): boolean {
  return !PUBLIC_MAIL.test(domain) && !SHARED_SUFFIX.test(domain);
}

/** Hidden folders are where keys and start-up files live. */
export function isNarrowFolder(folder: string): boolean {
  return !SYSTEM_FOLDER.test(folder) && !SHARED_FOLDER.test(folder) && !/\/\.|\*/.test(folder);
}

/** A narrow command names a program and at least the subcommand, script or module that fixes what it does. */
export function isNarrowCommand([name = '', ...args]: string[]): boolean {
  const program = programOf(name);
  const isOperand = (word?: string): boolean => word !== undefined && !word.startsWith('-');
  if (OPEN_ENDED.test(program) || args.some((word) => DESTRUCTIVE.test(word))) return false;
  if (INTERPRETER.test(program))
    return args[0] === '-m'
      ? isNarrowTarget(args.slice(1))
      : isOperand(args[0]) && /\w\.\w+$/.test(args[0] ?? '');
  if (program === 'npx' || program === 'uvx' || program === 'bunx')
    return isOperand(args[0]) && isNarrowTarget(args);
  if (!RUNNER.test(args[0] ?? '')) return isOperand(args[0]);
  return isOperand(args[1]) && isNarrowTarget(args.slice(1));
}

/** What a runner starts must not itself run anything. */
function isNarrowTarget(words: string[]): boolean {
  const [name = ''] = words;
  const startsOthers =
    OPEN_ENDED.test(name) || INTERPRETER.test(name) || RUNNER.test(name) || /^(?:pip\d?|npm)$/.test(name);
  return startsOthers ? isNarrowCommand(words) : name !== '';
}
