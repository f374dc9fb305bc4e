/** The requests other than tool calls that bring a server's content to the model. */
const CONTENT_METHODS = ['resources/read', 'prompts/get', 'sampling/createMessage'];

/** What the gate calls a tool of this server. */
export function gateName(server: string, tool: string): string {
  return `mcp__${server}__${tool}`;
}

/** The tool that a method counts as. It has a dot, because `mcp__files__*` would not match a slash. */
export function toolOfMethod(method: string): string {
  return method.replace('/', '.');
}

/** A real tool under such a name would inherit the rule that was written for the method. */
export function isReserved(tool: string): boolean {
  return CONTENT_METHODS.some((method) => toolOfMethod(method) === tool.trim());
}
