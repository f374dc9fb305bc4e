import { spawnSync } from 'node:child_process';
import { closeSync, fsyncSync, openSync, statfsSync, writeSync } from 'node:fs';
import { availableParallelism, cpus, loadavg, release, tmpdir, totalmem, type } from 'node:os';
import { join } from 'node:path';
import { postgresProgram } from '../postgres.js';
import { newFolder } from './scratch.js';
import { OPA } from './servers.js';
import { median } from './statistics.js';

const TMPFS = 0x01021994;
const GET_WRK = 'Install it with `apt install wrk` or `brew install wrk`.';
const GET_OPA = `Install it with \`conda install -c conda-forge opa\` or \`brew install opa\`, and put it on PATH or name it in OPA_PATH.
Only the measures \`asks\` and \`single\` need it.`;

/** What the figures were measured on. Fails if a program is missing, or if nothing would reach a disk. */
export function describeMachine({ needsOpa, needsPostgres }) {
  if (statfsSync(tmpdir()).type === TMPFS)
    throw new Error(
      `${tmpdir()} is in memory, where a commit costs nothing. Set TMPDIR to a folder on a disk.`,
    );
  const versions = [`Node ${process.version}`, `wrk ${versionOf('wrk', '--version', GET_WRK)}`];
  if (needsOpa) versions.push(`OPA ${versionOf(OPA, 'version', GET_OPA)}`);
  if (needsPostgres) versions.push(`PostgreSQL ${versionOf(postgresProgram('postgres'), '--version', '')}`);
  return {
    cpu: cpus()[0].model,
    cores: availableParallelism(),
    memoryGb: Math.round(totalmem() / 2 ** 30),
    system: `${type()} ${release()}`,
    load: loadavg()[0],
    fsyncMs: timeFsync(),
    versions,
  };
}

function versionOf(program, flag, help) {
  const { error, stdout } = spawnSync(program, [flag], { encoding: 'utf8' });
  if (error) throw new Error(`cannot run ${program} (${error.code}). ${help}`);
  return /\d+(\.\d+)+/.exec(stdout)?.[0];
}

function timeFsync() {
  const file = openSync(join(newFolder(), 'probe'), 'w');
  const timesMs = Array.from({ length: 100 }, () => {
    writeSync(file, Buffer.alloc(4096));
    const startMs = performance.now();
    fsyncSync(file);
    return performance.now() - startMs;
  });
  closeSync(file);
  return median(timesMs);
}
