import {
  chmodSync,
  existsSync,
  mkdirSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { messageOf, SallyportError } from '../../wire/errors.js';

/** A reader sees the old file or the new one. A link stays a link, and the mode stays unless one is given. */
export function replaceFile(path: string, text: string, mode?: number): void {
  const exists = existsSync(path);
  const file = exists ? realpathSync(path) : path;
  const finalMode = mode ?? (exists ? statSync(file).mode : undefined);
  const draft = `${file}.${process.pid}.tmp`;
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(draft, text, { mode: finalMode, flag: 'wx', flush: true });
    if (finalMode !== undefined) chmodSync(draft, finalMode);
    renameSync(draft, file);
  } catch (cause) {
    if (existsSync(draft)) rmSync(draft);
    throw new SallyportError('bad_setup', `cannot write ${path}: ${messageOf(cause)}`, { cause });
  }
}
