/** The queries that several views share. */
import { type UseQueryResult, useQuery } from '@tanstack/react-query';
import type { Counts } from '../../wire/inspection/counts.js';
import type { RuleList } from '../../wire/inspection/playground.js';
import type { ContainmentState, FreezeState, Session, StandingGrant } from '../../wire/operating.js';
import { ApiError, forgetSession, get, post, queryClient, SESSION_KEY } from './client.js';
import { setGateTime } from './clock.js';

export interface Status {
  freeze: FreezeState;
  pending: number;
  grants: StandingGrant[];
  caps: { tool: string; rule: string; used: string; limit: string }[];
}

export function useStatus(): UseQueryResult<Status> {
  return useQuery({ queryKey: ['status'], queryFn: () => get<Status>('/operator/status') });
}

export function useContained(): UseQueryResult<{ contained: ContainmentState[] }> {
  return useQuery({
    queryKey: ['contained'],
    queryFn: () => get<{ contained: ContainmentState[] }>('/operator/contained'),
  });
}

export function useCounts(): UseQueryResult<Counts> {
  return useQuery({ queryKey: ['counts'], queryFn: () => get<Counts>('/operator/counts') });
}

export function useRules(): UseQueryResult<RuleList> {
  return useQuery({ queryKey: ['tools'], queryFn: () => get<RuleList>('/operator/tools') });
}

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
