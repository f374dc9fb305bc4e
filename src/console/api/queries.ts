/** The queries that several views share. */
import { type UseQueryResult, useQuery } from '@tanstack/react-query';
import type { Counts } from '../../wire/inspection/counts.js';
import type { RuleList } from '../../wire/inspection/playground.js';
import type { ContainmentState, FreezeState, StandingGrant } from '../../wire/operating.js';
import { get } from './client.js';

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
