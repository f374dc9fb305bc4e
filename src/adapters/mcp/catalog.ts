import { SallyportError } from '../../wire/errors.js';
import type { JsonObject } from '../../wire/json.js';
import { quoted } from '../../wire/visible.js';
import { at, numberAt, objectAt, textAt } from './json-path.js';
import { type Link, ownRequest } from './link.js';
import { type Message, PROTOCOL_META } from './message.js';

const MAX_PAGES = 1000;
const PAGE_WAIT_MS = 30_000;

/** The definitions of a server's tools, as it last listed them. */
export interface Catalog {
  /** Takes note of a page that the client asked for at this time. */
  note(page: Message, askedAtMs: number): void;
  forget(): void;
  /** Of the tool that this request calls. The list is fetched if it lacks the tool, or is out of date. */
  definitionFor(call: Message): Promise<JsonObject | undefined>;
}

export function createCatalog(link: Link): Catalog {
  let changedAtMs = 0;
  const known = new Map<string, { definition: JsonObject; askedAtMs: number; ttlMs?: number }>();

  function note(page: Message, askedAtMs: number): void {
    const ttlMs = numberAt(page, 'result', 'ttlMs');
    for (const definition of toolsIn(page)) known.set(nameOf(definition), { definition, askedAtMs, ttlMs });
  }

  /** A definition holds for as long as the server said, or else for as long as a change would have been heard. */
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
        // With no list there is no definition, which the gate holds against a pinned tool.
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
