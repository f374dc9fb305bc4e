import { statSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';
import { isUnder, resolvePath } from '../../guards/text/paths.js';
import { realPathOf } from '../../store/paths.js';
import { SallyportError } from '../../wire/errors.js';
import { visible } from '../../wire/visible.js';
import type { Places } from './preset.js';

/** The XDG specification says to ignore a value that is empty or relative. */
export function userConfigFolder(): string {
  const base = process.env.XDG_CONFIG_HOME ?? '';
  return join(isAbsolute(base) ? base : join(homedir(), '.config'), 'sallyport');
}

export function placesOf(workspace: string, gate: string): Places {
  if (!statSync(workspace, { throwIfNoEntry: false })?.isDirectory())
    throw new SallyportError('bad_setup', `the workspace ${visible(workspace)} is not a folder`);
  return { workspace: namesOf(workspace), gate: namesOf(gate) };
}

export function refuseGateInWorkspace({ workspace, gate }: Places): void {
  const inside = gate.find((folder) => workspace.some((root) => isUnder(folder, root)));
  if (inside)
    throw new SallyportError(
      'bad_setup',
      `${visible(inside)} is inside the workspace, where an agent could read the operator token and approve itself: give a --dir outside it, or a narrower --workspace`,
    );
}

function namesOf(folder: string): string[] {
  const names = [...new Set([resolve(folder), realPathOf(resolve(folder))])];
  for (const name of names) {
    const resolved = name.includes('*') ? { flaw: 'holds a `*`' } : resolvePath(name);
    if ('flaw' in resolved)
      throw new SallyportError('bad_setup', `no path rule can name ${visible(name)}: it ${resolved.flaw}`);
  }
  return names;
}
