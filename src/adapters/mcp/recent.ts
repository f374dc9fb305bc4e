const MAX_ENTRIES = 1000;

/** Adds to a map of things that a client may never come back for. The oldest gives way. */
export function remember<Value>(map: Map<string, Value>, key: string, value: Value): void {
  map.set(key, value);
  const [oldest = key] = map.keys();
  if (map.size > MAX_ENTRIES) map.delete(oldest);
}
