import { drawsOf } from './policy.js';

export const ALLOWING = ['policy_approve', 'approve'];
const REFUNDING = ['revoke', 'expire'];

export const isRelease = ({ answer }) => answer?.permit === 'execute';

/** Whether a request was both sent and answered inside a span of time. */
export const isWithin = ({ sentAtMs, endedAtMs }, { fromMs, untilMs }) =>
  sentAtMs > fromMs && endedAtMs < untilMs;

/** Whether a request was under way as PostgreSQL stopped, when a gate cannot know how its commit ended. */
export const isInDoubt = ({ status, sentAtMs, endedAtMs }, outages) =>
  status === 503 &&
  outages.some(
    ({ cause, onsetAtMs, fromMs }) =>
      ['fast', 'immediate'].includes(cause) && sentAtMs <= fromMs && onsetAtMs <= endedAtMs,
  );

/**
 * All that is known of each action, by its id: its `call`, the `records` of requests about it, its `receipts`,
 * how it is `stored`, and what it `draws` from limits. An ask that joined another belongs to that one.
 */
export function storiesOf({ records, receipts, actions }) {
  const stories = new Map();
  function storyOf(id) {
    if (!stories.has(id)) stories.set(id, { id, records: [], receipts: [] });
    return stories.get(id);
  }

  for (const record of records) {
    if (record.id === undefined || record.verb === 'ungrant') continue;
    if (record.verb === 'ask') storyOf(record.id).call = record.input;
    storyOf(record.answer?.action_id || record.id).records.push(record);
  }
  for (const receipt of receipts) if (receipt.action_id) storyOf(receipt.action_id).receipts.push(receipt);
  for (const action of actions) storyOf(action.action_id).stored = action;

  return [...stories.values()].map((story) => {
    const receiptOf = (...decisions) => story.receipts.find(({ decision }) => decisions.includes(decision));
    const allowing = receiptOf(...ALLOWING);
    const draws = allowing && story.call ? drawsOf(story.call, allowing) : [];
    // A grant's use is never given back.
    const keeps = ({ kind }) => kind === 'grant' || !receiptOf(...REFUNDING);
    return { ...story, receiptOf, draws, keptDraws: draws.filter(keeps) };
  });
}

/** Each meter that has been drawn on, with what the receipts say is `used` in the end. */
export function metersOf(stories) {
  const meters = new Map();
  for (const { kind, meter, amount, limit } of stories.flatMap(({ keptDraws }) => keptDraws))
    meters.set(meter, { kind, limit, used: (meters.get(meter)?.used ?? 0) + amount });
  return meters;
}
