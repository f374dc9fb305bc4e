import { readFileSync } from 'node:fs';

export interface Snippet {
  language: string;
  code: string;
  /** The text of the nearest heading above it. */
  heading: string;
}

/** The fenced blocks of a page such as `docs/sdk.md`, in order: all, or those of one language. */
export function snippetsOf(page: string, language?: string): Snippet[] {
  const markdown = readFileSync(new URL(`../../${page}`, import.meta.url), 'utf8');
  const snippets: Snippet[] = [];
  let heading = '';
  for (const [, title, tag = '', code = ''] of markdown.matchAll(
    /^#+ (.+)$|^```(\w*).*\n([\s\S]*?)^```$/gm,
  )) {
    if (title) heading = title;
    else snippets.push({ language: tag, code, heading });
  }
  return snippets.filter((snippet) => language === undefined || snippet.language === language);
}
