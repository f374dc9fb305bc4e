import { literalGlob, type Preset, SECRET_FILES, yamlItems } from './preset.js';

export const MCP: Preset = {
  connect: (workspace) => [
    ...'sallyport mcp --name files -- npx -y'.split(' '),
    '@modelcontextprotocol/server-filesystem',
    workspace,
  ],
  policy: ({ workspace, gate }) => `tool_gate:
  # For the filesystem server behind:  sallyport mcp --name files -- <server command>
  # To draft rules for another server:  sallyport mcp pin
  result_guards:
    - {kind: injection}
    - {kind: secret}

  tools:
    # Reading in the workspace is allowed. A path elsewhere goes to a human, and a denied one is refused.
    - name: mcp__files__read_multiple_files
      args:
        paths: &workspace
          path:
            under: [${yamlItems(workspace)}]
            deny: [${SECRET_FILES},
              ${yamlItems(gate.flatMap(gateFilesIn))}]
    - {match: "mcp__files__read_*", args: {path: *workspace}}
    - {match: "mcp__files__list_directory*", args: {path: *workspace}}
    - {name: mcp__files__directory_tree, args: {path: *workspace}}
    - {name: mcp__files__search_files, args: {path: *workspace}}
    - {name: mcp__files__get_file_info, args: {path: *workspace}}
    - {name: mcp__files__list_allowed_directories}

    # A human sees every change.
    - {name: mcp__files__write_file, require_approval: true, args: {path: *workspace}}
    - {name: mcp__files__edit_file, require_approval: true, args: {path: *workspace}}
    - {name: mcp__files__create_directory, require_approval: true, args: {path: *workspace}}
    - {name: mcp__files__move_file, require_approval: true, args: {source: *workspace, destination: *workspace}}

    # And every call of a tool that the server adds later.
    - {match: "mcp__files__*", require_approval: true}
`,
};

function gateFilesIn(folder: string): string[] {
  return ['sallyport.yaml', 'state.db*'].map((file) => `${literalGlob(folder)}/${file}`);
}
