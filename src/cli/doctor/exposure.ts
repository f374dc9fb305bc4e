import { join, resolve } from 'node:path';
import { compileDeniedPaths, isUnder } from '../../guards/text/paths.js';
import type { LoadedConfig } from '../../policy/config/load.js';
import { keyOfRule, type ToolRule } from '../../policy/config/tool-rule.js';
import { realPathOf } from '../../store/paths.js';
import { quoted } from '../../wire/visible.js';
import { type Finding, orFine, warn } from './check.js';
import { secretFilesOf } from './files.js';

const HINT =
  "an agent that reads these could approve itself: move them, or add them to the rule's `path.deny`";

/** Whether a `path` rule lets agents at the tokens, the key or the store with no human looking. */
export function checkExposure(loaded: LoadedConfig): Finding[] {
  const problems = loaded.config.tool_gate.tools
    .filter((rule) => rule.risk !== 'high' && (!rule.require_approval || rule.allow_grants))
    .flatMap((rule) => {
      const files = secretFilesOf(loaded).filter((file) => admits(rule, file));
      return files.length > 0 ? warn(`${quoted(keyOfRule(rule))} may reach ${files.join(', ')}`, HINT) : [];
    });
  return orFine(problems, 'no `path` rule admits the tokens, the key or the store');
}

function admits({ args = {} }: ToolRule, file: string): boolean {
  return Object.values(args).some(({ path }) => {
    if (!path) return false;
    const denied = (path.deny ?? []).map(compileDeniedPaths);
    return (path.under ?? ['/'])
      .flatMap((root) => spellingsUnder(resolve(root), file))
      .some((spelling) => !denied.some((matches) => matches(spelling)));
  });
}

/** The names that an agent could give `file` inside `root`, either of which may lie behind a link. */
function spellingsUnder(root: string, file: string): string[] {
  const [realRoot, realFile] = [realPathOf(root), realPathOf(file)];
  return [
    ...(isUnder(file, root) ? [file] : []),
    ...(isUnder(realFile, realRoot) ? [join(root, realFile.slice(realRoot.length))] : []),
  ];
}
