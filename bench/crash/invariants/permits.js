import { ALLOWING, isInDoubt, isRelease } from '../history.js';

/** One decision releases at most one execution, and a permit goes missing only with a lost answer or a commit in doubt. */
export function* permits({ stories, outages }) {
  for (const { id, records, receiptOf } of stories) {
    const releases = records.filter(isRelease).length;
    if (releases > 1) yield `${id} was released ${releases} times`;
    if (releases > 0 && !receiptOf(...ALLOWING)) yield `${id} was released and never allowed`;
    const mayBeUnheard = records.some(
      (record) => record.verb === 'consume' && (record.lost || isInDoubt(record, outages)),
    );
    if (receiptOf('consume') && releases === 0 && !mayBeUnheard)
      yield `${id} is consumed, though every consume was refused`;
  }
}
