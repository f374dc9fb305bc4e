import { RE2JS } from 're2js';

/** The coding preset's checks of commands and patches, whose paths no `path` rule can see. */
export function codingGuards(gateFolders: string[]): string {
  const gate = gateFolders.map((folder) => RE2JS.quote(folder).replaceAll("'", "''")).join('|');
  return String.raw`  # These read a command as text. They stop accidents and plain attempts, not every disguise.
  guards:
    - kind: argument_pattern
      name: secrets
      tools: &shells [Bash, Shell, run_shell_command]
      regex: '(?i)(^|[\s/=:<''"])(\.env(rc\b|\.([^e]|e[^x])|$|[^\w.])|\.(ssh|aws|gnupg|kube|netrc|npmrc|pypirc|git-credentials)\b|id_(rsa|ed25519)\b)|\w\.(pem|p12)\b|/\S*\.key\b|/proc/\S*environ'
    - kind: argument_pattern
      name: gate-files
      tools: *shells
      regex: '(?i)(${gate})($|[^\w.-])|\.config/sallyport|SALLYPORT_(OPERATOR_TOKEN|MASTER_KEY)'
    - kind: argument_pattern
      name: hook-settings
      tools: *shells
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
      name: hidden-path          # the home folder, a variable, a glob of dot files, a spliced flag
      tools: *shells
      on_block: approve
      regex: '[\s=]~|\$\{?[A-Z]|\.\./\.\.|[\s/]\.\w*[*?\[{]|(^|[\n;&|(])\s*cd\s*($|[\n;&|)])|\s/\s|\s/$|\s-[a-z-]*(\\|''''|"")'
    - kind: argument_pattern
      name: dangerous-flag       # makes an allowed program delete, write or run something else
      tools: *shells
      on_block: approve
      regex: '\bfind\b(?s:.*)\s[''"]?-(delete|fprint|fls)|\b(sed|sort|tree)\b[^|\n]*\s[''"]?(-[a-zA-Z]*[io]|--(in|out|comp))|\brg\b.*--(pre|hostname-bin)\b|\s--?(exec=|toolexec|script-shell)|\bgo\b.*\s-exec\b'
    - kind: argument_pattern
      name: sed-script           # sed's own commands that write a file or run a program
      tools: *shells
      on_block: approve
      regex: '\bsed\b[^|\n]*(\s-f|[\d$/;{''"]\s*[gp]*[ewW]([\s;''"]|$))'
    - kind: argument_pattern
      name: dangerous-git        # discards work, deletes a branch, skips hooks or runs a program
      tools: *shells
      on_block: approve
      regex: '\bgit\b[^|;&\n]*\s[''"]?(--(force|del|discard|output|no-verify|upload-pack|open-files|ext-diff|prune))|\bgit\s+((branch|switch)\b[^|;&\n]*\s-[a-z]*[dDfMC]|checkout\b[^|;&\n]*\s-f|grep\b[^|;&\n]*\s-\w*O|stash\s+(drop|clear))'
`;
}
