import { RE2JS } from 're2js';

/** The coding preset's checks of commands and patches, whose paths no `path` rule can see. */
export function codingGuards(gateFolders: string[]): string {
  const gate = gateFolders.map((folder) => RE2JS.quote(folder).replaceAll("'", "''")).join('|');
  return String.raw`  # These read a command as text. They stop accidents and plain attempts, not every disguise.
  guards:
    - kind: argument_pattern
      name: secrets
      tools: &shells [Bash, Shell, run_shell_command]
      args: &command [command, cwd, workdir, working_directory, directory, dir_path]
      shell: true
      regex: '(?i)(^|[\s/=:<''"])(\.env(rc\b|\.([^e]|e[^x])|$|[^\w.])|\.(ssh|aws|gnupg|kube|netrc|npmrc|pypirc|git-credentials)\b|id_(rsa|ed25519)\b)|\w\.(pem|p12)\b|/\S*\.key($|[^\w.])|/proc/\S*environ'
    - kind: argument_pattern
      name: gate-files
      tools: *shells
      args: *command
      shell: true
      regex: '(?i)(${gate})($|[^\w.-])|\.config/sallyport|SALLYPORT_(OPERATOR_TOKEN|MASTER_KEY)'
    - kind: argument_pattern
      name: hook-settings
      tools: *shells
      args: *command
      shell: true
      regex: '(?i)\.(claude|codex|gemini|cursor)/+(settings|hooks|config)'
    - kind: argument_pattern
      name: protected-patch
      tools: [apply_patch]
      regex: '(?im)^[^!-~]*\*\*\* [\w ]+: (.*/)?(\.(claude|codex|gemini|cursor|git|ssh|aws)/|\.env(rc|\.([^e]|e[^x])|\s*$)|\.(npmrc|netrc|pypirc|mcp\.json)|.*\.(pem|key|p12)\s*$)'

    # A human decides the rest.
    - kind: argument_pattern
      name: unusual-patch        # a path that climbs, or a header that looks like a line of context
      tools: [apply_patch]
      on_block: approve
      regex: '(?m)^\*\*\* .*\.\./|^[^!-~\n]+\*\*\* [ADMU]'
    - kind: argument_pattern
      name: hidden-path          # the home folder, a variable, a glob of dot files
      tools: *shells
      args: *command
      on_block: approve
      regex: '[\s=]~(\D|$)|\$\{?[A-Z]|\.\./\.\.|[\s/]\.\w*[*?\[{]|(^|[\n;&|(])\s*cd\s*($|[\n;&|)])|\s/\s|\s/$'
    - kind: argument_pattern
      name: jq-environment       # jq's own way to read variables
      tools: *shells
      args: *command
      shell: true
      on_block: approve
      regex: '^jq (?s:.*[^\w."/-])?env\b'
    - kind: argument_pattern
      name: fetch-into-branch    # a refspec, which can overwrite a local branch
      tools: *shells
      args: *command
      shell: true
      on_block: approve
      regex: '^git fetch [^;&|\n]*:'
    - kind: argument_pattern
      name: sed-script           # sed's own commands that write a file or run a program
      tools: *shells
      args: *command
      on_block: approve
      regex: '\bsed\b([^|;&\n''"]|''[^'']*''|"[^"]*")*(''[^'']*|"[^"]*)?([\d$/;{''"]|[''"][^''"]*[|#,:@!])\s*[gpiI]*[ewW]([\s;''"]|$)'
    - kind: argument_pattern
      name: further-word         # a second make target, a change to a remote, uniq's output file
      tools: *shells
      args: *command
      on_block: approve
      regex: '(^|[\n|;&(]|\btimeout\b.*)\s*(make\s+\w+|git\s+remote|uniq)([ \t]+(-[^\s|;&]*|2>\S+))*[ \t]+([^-\s|;&<>)2]|2[^>])'
`;
}
