import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Background jobs inherit this pipe, so a run ends only when they have all reported. */
const REPORT_FD = 7;

/** Real Bash in an empty folder, with a PATH of stubs that only report their names. */
export function stubbedBash(stubs: string[]) {
  const bash = execFileSync('bash', ['-c', 'printf %s "$BASH"'], { encoding: 'utf8' });
  const root = mkdtempSync(join(tmpdir(), 'sallyport-fuzz-'));
  const [bin, startup] = [join(root, 'bin'), join(root, 'startup')];
  mkdirSync(bin);
  for (const name of stubs)
    writeFileSync(join(bin, name), `#!/bin/sh\necho ${name} >&${REPORT_FD}\n`, { mode: 0o755 });
  writeFileSync(startup, `ulimit -t 2\ncommand_not_found_handle() { echo "missing $1" >&${REPORT_FD}; }\n`);

  return {
    run(line: string) {
      if (line.includes('/')) throw new Error('a line with a slash could leave the scratch folder');
      const cwd = mkdtempSync(join(root, 'work-'));
      const { output, error } = spawnSync(bash, ['--norc', '-c', '--', line], {
        cwd,
        env: { PATH: bin, HOME: cwd, BASH_ENV: startup },
        stdio: [...Array(REPORT_FD).fill('ignore'), 'pipe'],
        encoding: 'utf8',
        timeout: 30_000,
      });
      if (error) throw error;
      const written = readdirSync(cwd);
      rmSync(cwd, { recursive: true });
      return { ran: output[REPORT_FD].split('\n').filter(Boolean), written };
    },
    remove: () => rmSync(root, { recursive: true }),
  };
}
