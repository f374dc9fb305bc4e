import { dirname, join } from 'node:path';
import type { LoadedConfig } from '../policy/load-config.js';
import { realPathOf } from '../store/real-path.js';

const STORE_SUFFIXES = ['', '-wal', '-shm', '-journal', '.key', '.lock'];

export function filesOfGate({ path, config }: LoadedConfig): string[] {
  const files = [path, join(dirname(path), '.env'), ...STORE_SUFFIXES.map((end) => config.state.path + end)];
  return files.map(realPathOf);
}
