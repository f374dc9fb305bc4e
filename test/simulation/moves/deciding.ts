import {
  type Action,
  allow,
  answer,
  change,
  dayOf,
  type Expected,
  haltOf,
  type Model,
  show,
  standingsOf,
} from '../model.js';
import { remember } from '../model-repeats.js';
import { about, aimAt, move, rarely } from '../move.js';
import { deniesPast } from '../policy.js';

function playApproval(model: Model, action: Action, revision: number): Expected {
  const unmoved = (why: string): Expected => {
    model.cases.add(why);
    return answer(action, { refused: true });
  };
  if (action.state !== 'pending') return unmoved('an approval comes too late');
  if (revision !== action.revision) return unmoved('an approval names an old revision');

  const halt = haltOf(model, action);
  if (halt) return unmoved(`an approval meets ${halt}`);

  const standings = standingsOf(model, action);
  const overshot = standings.filter(({ overshoot }) => overshoot > 0).map(({ limit }) => limit);
  const denying = overshot.find((limit) => deniesPast(limit, action.tool, model.settings));
  if (denying) {
    change(action, 'deny', { state: 'denied', rule: denying.rule });
    return unmoved(`an approved call no longer fits its ${denying.kind}`);
  }
  if (standings.some(({ overshoot }, index) => overshoot > action.shown[index].overshoot)) {
    show(model, action);
    return unmoved('an overshoot has grown, and is shown again');
  }
  for (const { kind } of overshot) model.cases.add(`a human approves a call past its ${kind}`);
  if (revision > 1) model.cases.add('a later revision is approved');
  if (dayOf(action.askedAtMs) < dayOf(model.nowMs)) model.cases.add('an approval comes after midnight');
  allow(model, action, 'approve');
  remember(model, 'approved', action);
  return answer(action, { decided_by: 'operator' });
}

/** An operator who names no revision approves the first. */
const approve = move('approve', { aim: aimAt('pending'), unnamed: rarely }, ({ aim, unnamed }) =>
  about(
    aim,
    ({ engine }, { id, revision }) =>
      engine.call('approve', { actionId: id, operator: 'admin', revision: unnamed ? undefined : revision }),
    (model, action, seen) => playApproval(model, action, unnamed ? 1 : seen.revision),
  ),
);

const deny = move('deny', { aim: aimAt('pending') }, ({ aim }) =>
  about(
    aim,
    ({ engine }, { id, revision }) =>
      engine.call('deny', { actionId: id, operator: 'admin', revision, note: 'no' }),
    (model, action, seen) => {
      if (action.state !== 'pending' || action.revision !== seen.revision)
        return answer(action, { refused: true });
      model.cases.add('a human denies');
      change(action, 'deny', { state: 'denied' });
      remember(model, 'denied by a human', action);
      return answer(action, { decided_by: 'operator', note: 'no' });
    },
  ),
);

export const deciding = {
  requests: [
    { arbitrary: approve, weight: 14 },
    { arbitrary: deny, weight: 3 },
  ],
  cases: [
    'an approval comes too late',
    'an approval names an old revision',
    'an approved call no longer fits its cap',
    'an approved call no longer fits its budget',
    'an overshoot has grown, and is shown again',
    'a human approves a call past its cap',
    'a human approves a call past its budget',
    'a later revision is approved',
    'an approval comes after midnight',
    'a human denies',
  ],
};
