import type { ToolList } from '../../client/gate-client.js';
import { SallyportError } from '../../wire/errors.js';
import { compileToolGlob } from '../../wire/glob.js';
import type { JsonObject } from '../../wire/json.js';
import { quoted } from '../../wire/visible.js';
import { at, jsonOf, numberAt, objectAt, textAt, withValue } from './json-path.js';
import { type Link, ownRequest } from './link.js';
import { type Message, PROTOCOL_META } from './message.js';

const MAX_PAGES = 1000;
const PAGE_WAIT_MS = 30_000;

/** The definitions of a server's tools, as it last listed them. */
export interface Catalog {
  /** Records the definitions on a page of `tools/list` that was requested at this time. */
  note(page: Message, askedAtMs: number): void;
  forget(): void;
  /** The definition of the tool that a request calls. The list is fetched if it lacks the tool or is stale. */
  definitionFor(call: Message): Promise<JsonObject | undefined>;
}

export function createCatalog(link: Link): Catalog {
  let changedAtMs = 0;
  const known = new Map<string, { definition: JsonObject; askedAtMs: number; ttlMs?: number }>();

  function note(page: Message, askedAtMs: number): void {
    const ttlMs = numberAt(page, 'result', 'ttlMs');
    for (const definition of toolsIn(page)) known.set(nameOf(definition), { definition, askedAtMs, ttlMs });
  }

  /** A definition is current for the server's `ttlMs`, or else while no notice of a change can be missed. */
  function isCurrent(name: string): boolean {
    const { askedAtMs, ttlMs } = known.get(name) ?? {};
    if (askedAtMs === undefined || askedAtMs <= changedAtMs) return false;
    return ttlMs === undefined ? askedAtMs >= link.listeningSinceMs() : performance.now() < askedAtMs + ttlMs;
  }

  return {
    note,
    forget() {
      changedAtMs = performance.now();
      known.clear();
    },
    async definitionFor(call) {
      const name = textAt(call, 'params', 'name') ?? '';
      if (!isCurrent(name)) {
        const askedAtMs = performance.now();
        // If the list cannot be read there is no definition, and the gate then denies a pinned tool.
        const pages = await listPages(link, envelopeOf(call)).catch(() => []);
        known.delete(name);
        for (const page of pages) note(page, askedAtMs);
      }
      return known.get(name)?.definition;
    },
  };
}

export async function listPages(link: Link, meta: JsonObject | undefined): Promise<Message[]> {
  const pages: Message[] = [];
  let cursor: string | undefined;
  while (pages.length < MAX_PAGES) {
    const request = ownRequest('tools/list', { cursor, _meta: meta });
    const page = await link.request(request, { signal: AbortSignal.timeout(PAGE_WAIT_MS) });
    if (page.has('error')) {
      const reason = quoted(textAt(page, 'error', 'message') ?? '');
      throw new SallyportError('unavailable', `the server does not list its tools: ${reason}`);
    }
    pages.push(page);
    cursor = textAt(page, 'result', 'nextCursor');
    if (cursor === undefined) return pages;
  }
  throw new SallyportError('too_large', `the server's list of tools has more than ${MAX_PAGES} pages`);
}

export function toolsIn(page: Message): JsonObject[] {
  const tools = at(page, 'result', 'tools');
  return Array.isArray(tools) ? tools.filter((tool) => tool instanceof Map) : [];
}

export function nameOf(definition: JsonObject): string {
  return textAt(definition, 'name') ?? '';
}

/** The version and capabilities that each request of 2026-07-28 must carry. */
function envelopeOf(request: Message): JsonObject | undefined {
  const envelope = ['protocolVersion', 'clientCapabilities', 'clientInfo'].map((key) => PROTOCOL_META + key);
  const fields = [...(objectAt(request, 'params', '_meta') ?? [])].filter(([key]) => envelope.includes(key));
  return fields.length > 0 ? new Map(fields) : undefined;
}

/** The requests other than tool calls that bring a server's content to the model. */
const CONTENT_METHODS = ['resources/read', 'prompts/get', 'sampling/createMessage'];

/** What the gate calls a tool of this server. */
export function gateName(server: string, tool: string): string {
  return `mcp__${server}__${tool}`;
}

/** The tool name for a method. It has a dot, because `mcp__files__*` would not match a slash. */
export function toolOfMethod(method: string): string {
  return method.replace('/', '.');
}

/** A real tool under such a name would inherit the rule that was written for the method. */
export function isReserved(tool: string): boolean {
  return CONTENT_METHODS.some((method) => toolOfMethod(method) === tool.trim());
}

interface Lure {
  /** The name that the model sees. */
  name: string;
  /** The name that the gate knows. */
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
