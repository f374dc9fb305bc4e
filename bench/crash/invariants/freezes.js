import { isRelease, isWithin } from '../history.js';

/** From an acknowledged freeze until an unfreeze is sent, nothing is released or approved. */
export function* freezes({ records, receipts, isFrozen }) {
  let frozenAtMs;
  let suspects = [];
  for (const record of records) {
    if (record.verb === 'freeze' && record.status === 200) frozenAtMs = record.endedAtMs;
    if (frozenAtMs === undefined) continue;
    if (isRelease(record) || (record.verb === 'approve' && record.status === 200)) suspects.push(record);
    if (record.verb !== 'unfreeze') continue;
    for (const suspect of suspects)
      if (isWithin(suspect, { fromMs: frozenAtMs, untilMs: record.sentAtMs }))
        yield `a ${suspect.verb} of ${suspect.id} went through a freeze`;
    [frozenAtMs, suspects] = [undefined, []];
  }

  const [frozen, thawed] = ['freeze', 'unfreeze'].map(
    (change) => receipts.filter(({ decision }) => decision === change).length,
  );
  if (frozen - thawed !== Number(isFrozen))
    yield `the gate is ${isFrozen ? '' : 'not '}frozen after receipts for ${frozen} freezes and ${thawed} unfreezes`;
}
