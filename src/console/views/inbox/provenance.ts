import type { Finding } from '../../../wire/finding.js';

/** How the provenance guard words its finding. It names arguments by key or by JSON Pointer. */
const NO_ORIGIN = /^a value in (.+?) came from neither the user nor a trusted source/;

/** The top-level arguments that hold a value without an origin. */
export function doubtedArguments(findings: Finding[]): string[] {
  return findings.flatMap(({ reason }) => {
    const names = NO_ORIGIN.exec(reason)?.[1] ?? '';
    return Array.from(names.matchAll(/`\/?([^`/]+)[^`]*`/g), ([, name = '']) => name);
  });
}
