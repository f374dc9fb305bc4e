import { fileURLToPath } from 'node:url';

/**
 * Gives the path of a worker thread's built file, by its name in `WORKERS` of scripts/bundle.js.
 * The path leads through the package's root, so it holds whether this code runs from src, dist or the bundle.
 */
export function workerFile(name: string): string {
  return fileURLToPath(new URL(`../../dist/bundle/${name}.cjs`, import.meta.url));
}
