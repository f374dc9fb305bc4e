import type { ToolList } from '../../client/gate-client.js';
import { compileToolGlob } from '../../wire/glob.js';
import { nameOf, toolsIn } from './catalog.js';
import { at, jsonOf, textAt, withValue } from './json-path.js';
import type { Message } from './message.js';
import { gateName, isReserved } from './names.js';

interface Lure {
  /** As the model sees it. */
  name: string;
  /** As the gate knows it. */
  tool: string;
  description: string;
}

/** A page of the server's tools as the model is to see it: those that policy may allow, and at the end the canaries. */
export function offer(page: Message, server: string, policy: ToolList): Message {
  const isOffered = isOfferedUnder(server, policy);
  const listed = toolsIn(page).filter((definition) => isOffered(nameOf(definition)));
  const isLastPage = textAt(page, 'result', 'nextCursor') === undefined;
  const lures = (isLastPage ? luresOf(server, policy) : [])
    .filter(({ name }) => !listed.some((definition) => nameOf(definition) === name))
    .map(({ name, description }) => jsonOf({ name, description, inputSchema: { type: 'object' } }));
  const offered = withValue(page, ['result', 'tools'], [...listed, ...lures]);
  // The list now depends on who asks.
  return at(page, 'result', 'cacheScope') ? withValue(offered, ['result', 'cacheScope'], 'private') : offered;
}

/** Tells by the server's name for a tool whether the policy may allow it. */
export function isOfferedUnder(server: string, { tools, forbidden }: ToolList): (name: string) => boolean {
  const rules = tools.map(matcherOf);
  const bans = forbidden.map(compileToolGlob);
  return (name) => {
    const tool = gateName(server, name);
    return (
      !isReserved(name) &&
      rules.some((lists) => lists(tool)) &&
      !bans.some((bars) => bars(tool.toLowerCase()))
    );
  };
}

export function isPinned(tool: string, { tools }: ToolList): boolean {
  return tools.some((rule) => rule.pinned && matcherOf(rule)(tool));
}

function matcherOf({ name, match }: ToolList['tools'][number]): (tool: string) => boolean {
  return match === undefined ? (tool) => tool === name : compileToolGlob(match);
}

/** The canaries that are named for this server, or for no server. */
export function luresOf(server: string, { canaries }: ToolList): Lure[] {
  const prefix = gateName(server, '');
  return canaries.flatMap(({ name: tool, description }) => {
    if (tool.startsWith(prefix)) return { name: tool.slice(prefix.length), tool, description };
    return tool.startsWith('mcp__') ? [] : { name: tool, tool, description };
  });
}
