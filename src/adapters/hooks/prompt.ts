/** Tells the user's own words from the rest of a prompt event. Hosts send both in one field. */
import type { Json, JsonObject } from '../../wire/json.js';
import { type PromptEvent, text } from './events.js';

type Parts = Pick<PromptEvent, 'text' | 'untrustedText'>;

/** Claude Code's `source` for a typed prompt, and for one given to `claude -p`. */
const USER_SOURCES: Json[] = ['user', 'sdk'];
/**
 * Hosts wrap what they add in tags such as `<task-notification>` and `<user_input>`, and keep inventing
 * more. So any tag at the start counts, and elsewhere any with a name that HTML does not have.
 */
const HOST_TAG = /^\s*<[a-z][\w-]*[\s>]|<(?:channel|[a-z]+[-_][\w-]*)[\s>]/i;
/** Gemini CLI puts the files and resources named with `@` below this line. */
const FILES_HEADING = '--- Content from referenced files ---';
/** Codex in an editor puts the selection and the open files above this line. */
const REQUEST_HEADING = /^## My request(?: for Codex)?:/m;
/** The host expands a slash command or an `@` mention, and does not show the hook the outcome. */
const EXPANDED = /^\s*\/\S|(?:^|\s)@\S/;

export function readPrompt(payload: JsonObject, sessionKey = 'session_id'): PromptEvent {
  const prompt = text(payload, 'prompt');
  const parts = isFromUser(payload) ? partsOf(prompt) : { text: '', untrustedText: prompt };
  if (EXPANDED.test(parts.text) || hasAttachments(payload)) parts.untrustedText ??= '';
  return { kind: 'prompt', session: text(payload, sessionKey), ...parts };
}

/** A prompt with `agent_id` is a sub-agent's, which a model wrote. */
function isFromUser(payload: JsonObject): boolean {
  const trustsPrompts = /^(?:true|1|)$/i.test(process.env.SALLYPORT_TRUST_PROMPTS?.trim() ?? '');
  return trustsPrompts && !payload.get('agent_id') && USER_SOURCES.includes(payload.get('source') ?? 'user');
}

/** Added text can forge its own closing mark, so nothing after an opening mark is trusted. */
function partsOf(prompt: string): Parts {
  const filesAt = prompt.indexOf(FILES_HEADING);
  const typed = filesAt < 0 ? prompt : prompt.slice(0, filesAt);
  const tagAt = typed.search(HOST_TAG);
  const words = tagAt < 0 ? typed : typed.slice(0, tagAt);
  if (words === prompt) {
    const sections = prompt.split(REQUEST_HEADING);
    const request = sections.pop() ?? '';
    return { text: request, untrustedText: sections.length > 0 ? sections.join('') : undefined };
  }
  // What stands before the mark may be the host's introduction to it, or an editor's selection.
  const isAdded = (tagAt >= 0 && words.trimEnd().endsWith(':')) || REQUEST_HEADING.test(prompt);
  const trusted = isAdded ? '' : words;
  return { text: trusted, untrustedText: prompt.slice(trusted.length) };
}

/** Cursor also lists the project's rules, which are instructions from the user's side. */
function hasAttachments(payload: JsonObject): boolean {
  const attachments = payload.get('attachments');
  return (
    Array.isArray(attachments) &&
    attachments.some((item) => !(item instanceof Map && item.get('type') === 'rule'))
  );
}
