import { type UseQueryResult, useQuery } from '@tanstack/react-query';
import type { FreezeState, StandingGrant } from '../../wire/operating.js';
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
