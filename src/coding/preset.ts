import { RE2JS } from 're2js';
import { literalGlob, type Preset, SECRET_FILES, yamlItems } from '../setup/workspace.js';

export const CODING: Preset = {
  connect: (workspace, configWords) => [
    ...['sallyport', 'gate', 'install', 'claude-code', ...configWords],
    ...(workspace === process.cwd() ? [] : ['--dir', workspace]),
  ],
  policy({ workspace, gate }) {
    const secrets = `${SECRET_FILES},\n              ${yamlItems(gate.map(literalGlob))}`;
    return `tool_gate:
  # For Claude Code, Codex, Gemini CLI and Cursor. A call that fits is allowed, and any other goes to a human.
  # Try one:  sallyport gate check Bash --config <this file> --args '{"command": "git push"}'
  tools:
    - name: Bash
      args:
        command: &command
          shell:
            allow: [
              ls, cat, head, tail, wc, nl, grep, rg, find, tree, sed, sort, cut, tr, diff, jq, file, stat, du,
              pwd, cd, echo, printf, which, command -v, basename, dirname, realpath, test, "[", "true", sleep,
              mkdir, touch, timeout, uniq, xargs grep, xargs wc,
              git status, git diff, git log, git show, git blame, git grep, git ls-files, git rev-parse, git merge-base,
              git branch, git switch, git checkout -b, git add, git commit, git stash, git fetch, git remote -v,
              gh pr view, gh pr list, gh pr diff, gh pr checks, gh issue view, gh issue list,
              npm test, npm run test, npm run build, npm run lint, npm run typecheck, npm ls,
              pnpm test, pnpm build, pnpm lint, yarn test, yarn build, yarn lint, bun test,
              npx tsc, npx vitest, npx jest, npx eslint, npx prettier, node --test, node --version,
              pytest, python -m pytest, python3 -m pytest, uv run pytest, ruff check, ruff format, mypy,
              go test, go build, go vet, go fmt, cargo test, cargo build, cargo check, cargo clippy, cargo fmt,
              make test, make build, make lint]
            except: [            # these delete, write, discard work, skip checks or run something else
              find -delete, find -fprint, find -fprint0, find -fprintf, find -fls,
              sed -i, sed --in-place, sed -f, sed --file, sort -o, sort --output, sort --compress-program,
              tree -o, rg --pre, rg --hostname-bin, npm --script-shell, pnpm --script-shell,
              go -exec, go --exec, go -toolexec, go --toolexec,
              git --force, git --force-create, git --delete, git --discard-changes, git --prune, git --output,
              git --no-verify, git commit -n, git --upload-pack, git --ext-diff,
              git grep -O, git --open-files-in-pager, git checkout -f, git switch -f, git switch -C,
              git branch -d, git branch -D, git branch -f, git branch -M, git branch -C,
              git stash drop, git stash clear,
              git stash -u, git stash --include-untracked, git stash -a, git stash --all]  # may take the hook settings
            deny: [sudo, su, doas, sallyport, npx sallyport]
    - {name: Shell, args: {command: *command}}

    # Reading: in the workspace, and never a secret.
    - name: Read
      args:
        file_path: &readable
          optional: true
          path:
            under: &workspace [${yamlItems(workspace)}]
            deny: [${secrets}]
        path: *readable
    - {name: run_shell_command, args: {command: *command, dir_path: *readable}}
    - {name: Grep, args: &search {path: *readable, file_path: *readable, dir_path: *readable}}
    - {name: Glob, args: *search}
    - {name: LS, args: *search}
    - {name: view_image, args: *search}
    - {name: read_file, args: *search}
    - {name: list_directory, args: *search}
    - {name: glob, args: *search}
    - {name: grep_search, args: *search}
    - {name: search_file_content, args: *search}

    # Editing: nor the hook settings, nor git's own files.
    # Of .claude, that leaves plans, projects (its memory) and worktrees.
    - name: Write
      args: &edit
        file_path: &writable
          path:
            under: *workspace
            deny: [".claude/[^pw]*", .claude/plugins, .codex, .gemini, .cursor, .mcp.json, .git,
              ${secrets}]
    - {name: Edit, args: *edit}
    - {name: MultiEdit, args: *edit}
    - {name: write_file, args: *edit}
    - {name: replace, args: *edit}
    - {name: NotebookEdit, args: {notebook_path: *writable}}
    - {name: Delete, args: *edit, require_approval: true}
    - name: apply_patch          # every header adds, changes or moves a file in the workspace
      args:
        command:
          regex: ${JSON.stringify(patchWithin(workspace))}

    # Planning and bookkeeping. A subagent's own calls come here too.
    - name: Task
    - name: Agent
    - name: TodoWrite
    - name: TaskCreate
    - name: TaskUpdate
    - name: TaskList
    - name: TaskGet
    - name: TaskOutput
    - name: BashOutput
    - name: AskUserQuestion
    - name: EnterPlanMode
    - name: ExitPlanMode
    - name: ToolSearch
    - name: update_plan
    - name: write_todos
    - name: ask_user

    # The web, MCP servers and every other tool.
    - {match: "*", require_approval: true}

${codingGuards(gate)}
  result_guards:
    - {kind: secret}
`;
  },
};

function patchWithin(workspace: string[]): string {
  const roots = workspace.map((folder) => `${RE2JS.quote(folder)}/`).join('|');
  const header = String.raw`\*\*\* (Begin Patch|End Patch|End of File|(Add File|Update File|Move to): (${roots})?[\w.].*)`;
  return String.raw`^(([-+ @].*|${header})?(\n|$))*$`;
}

/** Gives the preset's guards. They check the paths inside commands and patches, which no `path` rule can see. */
function codingGuards(gateFolders: string[]): string {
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
