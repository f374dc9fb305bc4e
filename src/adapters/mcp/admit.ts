import type { GateClient } from '../../client/gate-client.js';
import type { Permitted } from '../../client/permit.js';
import { STOP_FOR_MODEL } from '../../client/permit.js';
import { messageOf } from '../../wire/errors.js';
import { hashJson } from '../../wire/hash.js';
import type { Json, JsonObject } from '../../wire/json.js';
import { writeJson } from '../../wire/write-json.js';
import { mediaView } from './media.js';
import { restored } from './shape.js';

/** What the model may see: the content in its own shape, or only text. */
type Admitted = { content: Json } | { text: string; isWithheld: boolean };

/** Has the gate judge what a permit brought back, in one piece so that every copy is masked, and reports the outcome. */
export async function admit(
  gate: GateClient,
  permit: Permitted,
  content: Json,
  isError: boolean,
  outputSchema?: JsonObject,
): Promise<Admitted> {
  const admitted = await judge(gate, permit, content, isError, outputSchema).catch((error) => ({
    text: `The call ran, but its result is withheld because the gate could not check it: ${messageOf(error)}`,
    isWithheld: true,
  }));
  // The model must learn what happened even if the receipt cannot: the gate then shows the outcome as unreported.
  await gate
    .complete(permit, isError ? 'failed' : 'succeeded', { resultHash: hashJson(content) })
    .catch(() => {});
  return admitted;
}

async function judge(
  gate: GateClient,
  permit: Permitted,
  content: Json,
  isError: boolean,
  outputSchema?: JsonObject,
): Promise<Admitted> {
  const media = mediaView(content);
  const judged = await gate.result(permit, media.readable, { isError });
  const { verdict, exactContent: shown, terminate } = judged;
  if (verdict === 'allow') return { content };
  const redacted = verdict === 'redact' ? await restored(content, shown, media, outputSchema) : undefined;
  if (redacted !== undefined) return { content: redacted };
  const text = typeof shown === 'string' ? shown : writeJson(shown);
  return { text: terminate ? `${text}\n${STOP_FOR_MODEL}` : text, isWithheld: verdict === 'block' };
}
