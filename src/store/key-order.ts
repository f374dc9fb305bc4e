/** The order in which databases keep keys: by UTF-8 bytes. JavaScript's own differs beyond U+FFFF. */
export function compareKeys(left: string, right: string): number {
  return Buffer.compare(Buffer.from(left), Buffer.from(right));
}
