import fc from 'fast-check';
import type { Engine } from '../../../src/machines/engine.js';
import { changeGate, lineageOf } from '../model.js';
import { aimAt, move, type Plan, type Request, target } from '../move.js';

/** The command line writes to the store itself, beside the running gate. */
const writer = fc.constantFrom('engine', 'cli');
type Writer = 'engine' | 'cli';

const HALTS = { freeze: true, contain: true, unfreeze: false, release: false };

function order(by: Writer, command: keyof typeof HALTS, name: string): Request {
  const [kind, id] = name.split(' ') as ['run' | 'agent', string];
  const send = (engine: Engine) => engine.call(command, { kind, id, by: 'admin' });
  return {
    send: (world) => send(world[by]),
    play(model) {
      if (model.halted.has(name) === HALTS[command]) return { changed: false };
      if (HALTS[command]) model.halted.add(name);
      else model.halted.delete(name);
      model.cases.add(`${command} by the ${by}`);
      changeGate(model, command);
      return { changed: true };
    },
  };
}

const freeze = move(
  'freeze',
  { by: writer },
  ({ by }): Plan =>
    () =>
      order(by, 'freeze', 'gate'),
);

const contain = move(
  'contain',
  { by: writer, aim: aimAt('pending', 'allowed'), what: fc.constantFrom('agent', 'run', 'root') },
  ({ by, aim, what }): Plan =>
    (known) => {
      const seen = target(known, aim);
      if (!seen) return undefined;
      const run = what === 'root' ? lineageOf(known, seen.run)[0] : seen.run;
      return order(by, 'contain', what === 'agent' ? `agent ${seen.agent}` : `run ${run}`);
    },
);

/** Lifts the freeze, or else the oldest containment. */
const lift = move(
  'lift',
  { by: writer },
  ({ by }): Plan =>
    ({ halted }) => {
      if (halted.has('gate')) return order(by, 'unfreeze', 'gate');
      const [name] = halted;
      return name ? order(by, 'release', name) : undefined;
    },
);

export const halting = {
  requests: [
    { arbitrary: freeze, weight: 1 },
    { arbitrary: contain, weight: 2 },
    { arbitrary: lift, weight: 12 },
  ],
  cases: [
    ...Object.keys(HALTS).flatMap((command) => [`${command} by the engine`, `${command} by the cli`]),
    ...['freeze', 'containment'].flatMap((rule) => [
      `an ask is denied by ${rule}`,
      `an approval meets ${rule}`,
      `a consume meets ${rule}`,
    ]),
    'a parent holds its child',
  ],
};
