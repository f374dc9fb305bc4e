/** Absolute folders, each under every name that it has: as given, and behind its links. */
export interface Places {
  workspace: string[];
  gate: string[];
}

/** A starter config for an agent that works in a folder. */
export interface Preset {
  /** The `tool_gate` section, as commented YAML. */
  policy(places: Places): string;
  /** The words of the command that connects the agent, given the `--config` words that find the policy. */
  connect(workspace: string, configWords: string[]): string[];
}

/** The items of a YAML list on one line, whatever they hold. */
export function yamlItems(items: string[]): string {
  return items.map((item) => JSON.stringify(item)).join(', ');
}

/** The glob that matches this path alone. */
export function literalGlob(path: string): string {
  return path.replace(/[*?[{(,|]/g, '\\$&');
}

/** Files of credentials, as `path.deny` globs. The `.env` ones leave out only `.env.ex*`, for examples. */
export const SECRET_FILES = `.env, ".env.[^e]*", ".env.e[^x]*", .envrc, "*.pem", "*.key", "*.p12", id_rsa, id_ed25519,
              .ssh, .aws, .gnupg, .kube, .netrc, .npmrc, .pypirc, .git-credentials`;
