import { useParams } from 'wouter';
import { navigate, useHistoryState, usePathname, useSearch } from 'wouter/use-browser-location';

type Changes = Record<string, string | undefined>;

/** The query string. wouter's own `useSearchParams` decodes twice, which garbles a value with a `%`. */
export function useParameters(): URLSearchParams {
  return new URLSearchParams(useSearch());
}

/** The route's `:id`. wouter's own is half decoded, which garbles one with a `%` or a `/`. */
export function useIdInPath(): string | undefined {
  const segment = usePathname().split('/').findLast(Boolean) ?? '';
  return useParams().id && decodeURIComponent(segment);
}

/** Changes some parameters of the address, and drops those that are empty. */
export function setParameters(changes: Changes, options?: Parameters<typeof navigate>[1]): void {
  const url = new URL(location.href);
  for (const [name, value] of Object.entries(changes)) {
    if (value) url.searchParams.set(name, value);
    else url.searchParams.delete(name);
  }
  navigate(url, options);
}

/** The cursors of the newer pages that led to this one. The gate pages only towards the past. */
export function useTrail(): string[] {
  return useHistoryState<{ trail?: string[] } | null>()?.trail ?? [];
}

/** Without an id, the inbox opens the call that has waited longest. */
export function inboxPath(actionId?: string): string {
  return actionId === undefined ? '/inbox' : `/inbox/${encodeURIComponent(actionId)}`;
}

export function actionPath(actionId: string): string {
  return `/inspector/${encodeURIComponent(actionId)}`;
}

export function runPath(runId: string, caller?: string): string {
  return `/runs/${encodeURIComponent(runId)}${caller ? `?${new URLSearchParams({ caller })}` : ''}`;
}
