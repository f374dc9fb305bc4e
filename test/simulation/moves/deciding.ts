import {
  type Action,
  allow,
  answer,
  change,
  dayOf,
  type Expected,
  type Model,
  overshootOf,
  RULES,
  show,
} from '../model.js';
import { about, aimAt, move, rarely } from '../move.js';

function playApproval(model: Model, action: Action, revision: number): Expected {
  const unmoved = (why: string): Expected => {
    model.cases.add(why);
    return answer(action, { refused: true });
  };
  if (action.state !== 'pending') return unmoved('an approval comes too late');
  if (revision !== action.revision) return unmoved('an approval names an old revision');

  const { pastCap, capName } = RULES[action.tool];
  const overshoot = overshootOf(model, action);
  if (overshoot > 0 && pastCap === 'deny') {
    change(action, 'deny', { state: 'denied', rule: capName });
    return unmoved('an approved call no longer fits');
  }
  if (overshoot > action.shownOvershoot) {
    show(model, action);
    return unmoved('an overshoot has grown, and is shown again');
  }
  if (overshoot > 0) model.cases.add('a human approves an overshoot');
  if (revision > 1) model.cases.add('a later revision is approved');
  if (dayOf(action.askedAtMs) < dayOf(model.nowMs)) model.cases.add('an approval comes after midnight');
  allow(model, action, 'approve');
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
      return answer(action, { decided_by: 'operator', note: 'no' });
    },
  ),
);

export const deciding = {
  requests: [
    { arbitrary: approve, weight: 7 },
    { arbitrary: deny, weight: 1 },
  ],
  cases: [
    'an approval comes too late',
    'an approval names an old revision',
    'an approved call no longer fits',
    'an overshoot has grown, and is shown again',
    'a human approves an overshoot',
    'a later revision is approved',
    'an approval comes after midnight',
    'a human denies',
  ],
};
