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
