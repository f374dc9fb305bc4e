import { QueryClient } from '@tanstack/react-query';

export const SESSION_KEY = ['session'];

/**
 * The live connection refetches whatever is on screen, so nothing polls or retries. A query that it
 * should leave alone says `staleTime: 'static'`. The gate is often on loopback, where being offline is no bar.
 */
export const queryClient = new QueryClient({
  defaultOptions: {
    queries: { retry: false, refetchOnWindowFocus: false, networkMode: 'always', gcTime: 60_000 },
    mutations: { networkMode: 'always' },
  },
});

/** Returns to the sign-in page, and drops everything that the operator had loaded. */
export function forgetSession(): void {
  queryClient.setQueryData(SESSION_KEY, null);
  queryClient.removeQueries({ predicate: ({ queryKey }) => queryKey[0] !== SESSION_KEY[0] });
}
