import { dirname, join } from 'node:path';
import { foldPath } from '../guards/text/paths.js';
import type { LoadedConfig } from '../policy/config/load.js';
import { realPathOf } from '../store/paths.js';

const STORE_SUFFIXES = ['', '-wal', '-shm', '-journal', '.key', '.lock'];

/** Letter case and Unicode form are ignored everywhere, since the file system may ignore them, as that of macOS does. */
export function isFileOfGate(file: string, { path, config }: LoadedConfig): boolean {
  const stores = [config.state.path, realPathOf(config.state.path)];
  const files = [
    path,
    join(dirname(path), '.env'),
    ...stores.flatMap((store) => STORE_SUFFIXES.map((end) => store + end)),
  ];
  const identityOf = (each: string): string => foldPath(realPathOf(each));
  return files.map(identityOf).includes(identityOf(file));
}
