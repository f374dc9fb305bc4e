import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const folders = [];

/** A temporary folder that lasts until the next `clearFolders`. */
export function newFolder() {
  folders.push(mkdtempSync(join(tmpdir(), 'sallyport-speed-')));
  return folders.at(-1);
}

export function clearFolders() {
  for (const folder of folders.splice(0)) rmSync(folder, { recursive: true, force: true });
}

process.on('exit', clearFolders);
