import { visibleLines } from '../wire/visible.js';
import { writeJson } from '../wire/write-json.js';

/** Writes our own text. Text from anyone else goes through `visible` first. */
export function print(line = ''): void {
  process.stdout.write(`${line}\n`);
}

/** Indented JSON with exact numbers, in which nothing can move a terminal's cursor. */
export function printJson(value: unknown): void {
  print(visibleLines(writeJson(value, '  ')));
}

export function warn(warning: string): void {
  process.stderr.write(`warning: ${warning}\n`);
}

interface Progress {
  /** Counts one more. */
  tick(): void;
  end(): void;
}

/** A count on stderr: redrawn in place on a terminal, and a line every few seconds in a log. */
export function startProgress(describe: (count: number) => string): Progress {
  const { stderr } = process;
  const [gapMs, lead, ending] = stderr.isTTY ? [100, '\r\x1b[K', ''] : [5000, '', '\n'];
  let count = 0;
  let shownAtMs = performance.now();
  return {
    tick() {
      count += 1;
      if (performance.now() - shownAtMs < gapMs) return;
      shownAtMs = performance.now();
      stderr.write(`${lead}${describe(count)}${ending}`);
    },
    end: () => void stderr.write(count > 0 ? `${lead}${describe(count)}\n` : lead),
  };
}
