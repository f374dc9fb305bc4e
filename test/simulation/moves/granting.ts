import fc from 'fast-check';
import { changeGate } from '../model.js';
import { move, type Plan, rarely } from '../move.js';
import { MINUTE_MS } from '../policy.js';
import { MOST_RACING } from '../race.js';

const grant = move(
  'grant',
  {
    tool: fc.constantFrom('lookup', 'lookup', 'mail'),
    agent: fc.constantFrom(undefined, undefined, 'billing', 'support'),
    byDeputy: rarely,
    uses: fc.integer({ min: 1, max: 2 }),
    minutes: fc.constantFrom(1, 120),
  },
  ({ tool, agent, byDeputy, uses, minutes }): Plan =>
    ({ nowMs, grants }, position) => {
      const operator = byDeputy ? 'deputy' : 'admin';
      // Which of two grants that end together is used first is left to chance, so no two do.
      const serial = grants.length * MOST_RACING + position;
      const expiresAtMs = Math.ceil(nowMs / 1000) * 1000 + minutes * MINUTE_MS + serial;
      const durationMs = expiresAtMs - nowMs;
      return {
        async send(world) {
          const issued = await world.engine.call('grant', { tool, agent, operator, uses, durationMs });
          world.grants.set(expiresAtMs, { id: issued.id, uses });
          return issued;
        },
        play(model) {
          const { allowsGrants, hasDeputy } = model.settings;
          if (!allowsGrants || (byDeputy && !hasDeputy)) return { error: 'bad_input' };
          model.grants.push({ expiresAtMs, tool, agent, operator, left: uses });
          model.grants.sort((first, second) => first.expiresAtMs - second.expiresAtMs);
          changeGate(model, 'grant');
          return { expiresAtMs: expiresAtMs - model.setBackMs, uses, used: 0 };
        },
      };
    },
);

/** Aims at the grant that ends last, whether or not anything is left of it. */
const ungrant = move(
  'ungrant',
  {},
  (): Plan =>
    ({ grants }) => {
      const expiresAtMs = grants.at(-1)?.expiresAtMs;
      if (expiresAtMs === undefined) return undefined;
      return {
        send: (world) =>
          world.engine.call('ungrant', { id: world.grants.get(expiresAtMs)?.id ?? '', operator: 'admin' }),
        play(model) {
          const ended = model.grants.find((other) => other.expiresAtMs === expiresAtMs);
          const isLive = ended && ended.left > 0 && model.nowMs < expiresAtMs;
          model.cases.add(isLive ? 'a grant is ended' : 'an ungrant comes too late');
          if (!isLive) return { error: 'not_found' };
          ended.left = 0;
          changeGate(model, 'ungrant');
          return { expiresAtMs: expiresAtMs - model.setBackMs };
        },
      };
    },
);

export const granting = {
  requests: [
    { arbitrary: grant, weight: 4 },
    { arbitrary: ungrant, weight: 2 },
  ],
  cases: [
    'a grant allows an ask',
    'a grant is used up',
    'a grant does not cover a call past its cap',
    'a grant is ended',
    'an ungrant comes too late',
  ],
};
