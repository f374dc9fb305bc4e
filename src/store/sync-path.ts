import { closeSync, fsyncSync, openSync, statSync } from 'node:fs';

/** Makes a file's content, or a folder's names, outlast a power cut. Windows cannot sync a folder. */
export function syncPath(path: string): void {
  const isFolder = statSync(path).isDirectory();
  if (isFolder && process.platform === 'win32') return;
  const descriptor = openSync(path, isFolder ? 'r' : 'r+');
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}
