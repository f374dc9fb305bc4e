import { ALLOWING, isRelease } from '../history.js';

/** One decision releases at most one execution, and a permit goes missing only with a lost answer. */
export function* permits({ stories }) {
  for (const { id, records, receiptOf } of stories) {
    const releases = records.filter(isRelease).length;
    if (releases > 1) yield `${id} was released ${releases} times`;
    if (releases > 0 && !receiptOf(...ALLOWING)) yield `${id} was released and never allowed`;
    const mayBeUnheard = records.some(({ verb, lost }) => verb === 'consume' && lost);
    if (receiptOf('consume') && releases === 0 && !mayBeUnheard)
      yield `${id} is consumed, though every consume was refused`;
  }
}
