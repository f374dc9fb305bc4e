import type { Json, JsonObject } from '../../wire/json.js';
import { gateName, toolOfMethod } from './catalog.js';
import { at, objectAt, withValue } from './json-path.js';
import type { PermitSettings, Permits, Waiting } from './permits.js';
import { admit } from './results.js';

export const SAMPLING = 'sampling/createMessage';

/** The `params` with which a server may prompt the client's model, or the reason why it may not. */
export type ScreenSampling = (
  params: Json,
  waiting: Waiting,
) => Promise<{ params: Json } | { refusal: string }>;

/** Checks a server's sampling request as a result. It needs its own action, since each takes one result. */
export function samplingScreen({ gate, server }: PermitSettings, permits: Permits): ScreenSampling {
  const tool = gateName(server, toolOfMethod(SAMPLING));
  return async (params, waiting) => {
    const permit = await permits.obtain({ tool, args: undefined }, waiting);
    if (typeof permit === 'string') return { refusal: permit };
    const admitted = await admit(gate, permit, params, false);
    if ('content' in admitted) return { params: admitted.content };
    return {
      refusal: admitted.isWithheld ? admitted.text : 'the sampling request is longer than the gate allows',
    };
  };
}

/** From 2026-07-28 on, a server's requests come inside a result. Gives that result screened, or a refusal. */
export async function screenInputRequests(
  screen: ScreenSampling,
  result: JsonObject,
  waiting: Waiting,
): Promise<JsonObject | string> {
  let screened = result;
  for (const [key, request] of objectAt(result, 'inputRequests') ?? []) {
    if (at(request, 'method') !== SAMPLING) continue;
    const outcome = await screen(at(request, 'params') ?? null, waiting);
    if ('refusal' in outcome) return outcome.refusal;
    screened = withValue(screened, ['inputRequests', key, 'params'], outcome.params);
  }
  return screened;
}
