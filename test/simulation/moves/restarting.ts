import { change } from '../model.js';
import { move, type Step } from '../move.js';
import { boot } from '../world.js';

const restart = move(
  'restart',
  {},
  (): Step => async (world) => {
    await world.engine.close();
    Object.assign(world, await boot(world));
    for (const model of world.models) {
      for (const action of Object.values(model.actions)) {
        model.cases.add(`a restart finds an action ${action.state}`);
        if (action.state === 'pending')
          change(action, 'interrupted', { state: 'expired', rule: 'interrupted' });
      }
    }
  },
);

export const restarting = {
  steps: [{ arbitrary: restart, weight: 1 }],
  cases: ['pending', 'allowed', 'consumed'].map((state) => `a restart finds an action ${state}`),
};
