import { ALLOWING } from '../history.js';

const RECEIPTS_OF_STATE = {
  pending: ['prompt'],
  allowed: ALLOWING,
  consumed: ['consume'],
  denied: ['deny', 'revoke'],
  expired: ['interrupted', 'expire'],
};

/** Whatever a client was told is still so. */
export function* acknowledged({ stories, records, receipts }) {
  for (const story of stories) for (const record of story.records) yield* lostFrom(story, record);

  const actionOf = new Map();
  for (const { verb, id, answer } of records) {
    if (verb !== 'ask' || !answer?.binding_hash) continue;
    if ((actionOf.get(id) ?? answer.action_id) !== answer.action_id) yield `${id} has named two actions`;
    actionOf.set(id, answer.action_id);
  }

  const changes = new Set(receipts.map(({ decision, rule, note }) => `${decision} ${rule ?? note}`));
  for (const { verb, status, input, answer } of records) {
    if (status !== 200 || !['grant', 'ungrant', 'freeze'].includes(verb)) continue;
    const change = verb === 'freeze' ? `freeze ${input.reason}` : `${verb} grant:${answer.id}`;
    if (!changes.has(change)) yield `"${change}" was acknowledged, and has no receipt`;
  }
}

function* lostFrom({ id, receiptOf }, { verb, status, answer }) {
  // Clients name an action only after its ask has been answered.
  if (status === 404) yield `${id} was acknowledged, and a later ${verb} did not find it`;
  if (!answer?.state || status === 404) return;
  const receipt = receiptOf(...RECEIPTS_OF_STATE[answer.state]);
  if (!receipt) yield `${id} was ${answer.state} in the answer to a ${verb}, and has no such receipt`;
  else if (answer.binding_hash && answer.binding_hash !== receipt.binding_hash)
    yield `${id} changed its binding`;
  if (
    verb === 'complete' &&
    status === 200 &&
    receiptOf('outcome')?.execution_status !== answer.execution_status
  )
    yield `${id} has lost its outcome`;
}
