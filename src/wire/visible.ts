/** Controls, format characters (zero-width, bidi, tags), odd spaces and whatever else draws nothing. */
const HIDDEN = String.raw`(?![ -~])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]`;
const QUOTED_LENGTH = 80;

/** Built on first use. As a literal, it would cost every start of a hook a millisecond. */
let hidden: RegExp | undefined;

/** The JSON escape of one character: two of them for a surrogate pair. */
export function unicodeEscape(character: string): string {
  return character.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** Someone else's text as one line in which every character can be seen and none can move the cursor. */
export function visible(text: string): string {
  if (!/[^ -~]/.test(text)) return text;
  hidden ??= new RegExp(HIDDEN, 'gu');
  return text.replace(hidden, (character) => (character === '\n' ? '\\n' : unicodeEscape(character)));
}

/** `visible` for text whose line breaks are ours, such as indented JSON, which stays valid and equal. */
export function visibleLines(text: string): string {
  return text.split('\n').map(visible).join('\n');
}

/** Someone else's text for use inside a sentence: quoted, visible and short. */
export function quoted(text: string): string {
  const cut = text.length > QUOTED_LENGTH ? `${text.slice(0, QUOTED_LENGTH - 3).toWellFormed()}...` : text;
  return visible(JSON.stringify(cut));
}
