import { type UseQueryResult, useQuery } from '@tanstack/react-query';
import type { Session } from '../../wire/session.js';
import { ApiError, get, post } from './client.js';
import { setGateTime } from './clock.js';
import { forgetSession, queryClient, SESSION_KEY } from './query-client.js';

/** Who is signed in, or null for nobody. */
export function useSession(): UseQueryResult<Session | null> {
  return useQuery({ queryKey: SESSION_KEY, queryFn: readSession, staleTime: 'static' });
}

export async function signIn(proof: { token: string } | { code: string }): Promise<void> {
  await post('/operator/session', proof);
  const session = await readSession();
  if (!session) throw new Error('The browser did not keep the session cookie. Allow cookies for this site.');
  queryClient.setQueryData(SESSION_KEY, session);
}

export async function signOut(): Promise<void> {
  await post('/operator/session/end');
  forgetSession();
}

export async function readSession(): Promise<Session | null> {
  try {
    const session = await get<Session>('/operator/session');
    setGateTime(session.now);
    return session;
  } catch (error) {
    if (error instanceof ApiError && error.status === 401) return null;
    throw error;
  }
}
