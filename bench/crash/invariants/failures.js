import { isRelease, isWithin } from '../history.js';

const STATUSES = [200, 202, 404, 409, 503];

/** A gate that cannot write says so, denies and releases nothing. Only a kill loses an answer. */
export function* failures({ records, kills, outages }) {
  for (const { verb, id, status, answer, retryAfter, lost, sentAtMs, endedAtMs } of records) {
    const request = `a ${verb} of ${id ?? 'the gate'}`;
    if (lost) {
      if (!kills.some(({ atMs }) => sentAtMs <= atMs && atMs <= endedAtMs))
        yield `${request} got no answer (${lost}), and met no kill`;
    } else if (!STATUSES.includes(status)) yield `${request} got ${status}: ${JSON.stringify(answer)}`;
    else if (
      status === 503 &&
      verb !== 'ready' &&
      !(answer.decision === 'deny' && answer.retryable && retryAfter)
    )
      yield `${request} got a 503 that is not a denial to retry`;
  }

  for (const outage of outages) {
    const during = `during a ${outage.cause} outage`;
    for (const [{ verb, status }, due] of [
      [outage.asked, 503],
      [outage.consumed, 503],
      [outage.ready, 503],
      [outage.alive, 200],
    ])
      if (status !== due) yield `${verb} got ${status}, not ${due}, ${during}`;
    for (const record of records)
      if (isRelease(record) && isWithin(record, outage)) yield `${record.id} was released ${during}`;
    if (outage.released.permit !== 'execute')
      yield `a permit that was refused ${during} did not work after it`;
  }
}
