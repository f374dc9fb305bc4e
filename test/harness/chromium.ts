import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'];

export function findChromium({ CHROMIUM_PATH, PATH = '' } = process.env) {
  if (CHROMIUM_PATH) return CHROMIUM_PATH;
  return NAMES.flatMap((name) => PATH.split(delimiter).map((folder) => join(folder, name))).find(existsSync);
}

/** Before the suite: a missing browser is never passed over in silence, and never at all in CI. */
export function setup() {
  if (findChromium()) return;
  const problem = 'No Chromium was found on PATH. Install it, or set CHROMIUM_PATH.';
  if (process.env.REQUIRE_BROWSER) throw new Error(problem);
  console.warn(`${problem} The console's browser tests are skipped.`);
}
