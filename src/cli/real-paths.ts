import { existsSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';

export function nearestExisting(path: string): string {
  return existsSync(path) ? path : nearestExisting(dirname(path));
}

export function behindLinks(path: string): string {
  const existing = nearestExisting(path);
  return join(realpathSync(existing), path.slice(existing.length));
}
