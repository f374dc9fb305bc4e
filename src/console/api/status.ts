import { type UseQueryResult, useQuery } from '@tanstack/react-query';
import type { FreezeState } from '../../wire/operating.js';
import { get } from './client.js';

interface Status {
  freeze: FreezeState;
  pending: number;
}

export function useStatus(): UseQueryResult<Status> {
  return useQuery({ queryKey: ['status'], queryFn: () => get<Status>('/operator/status') });
}
