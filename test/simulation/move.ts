import fc from 'fast-check';
import type { Action, Expected, Model } from './model.js';
import type { World } from './world.js';

/** One command, as it is sent to the gate and as it is played on the model. */
export interface Request {
  send(world: World): Promise<unknown>;
  play(model: Model): Expected;
}

/** Chooses a request from what is known before the step. There is none when it has nothing to aim at. */
export type Plan = (known: Model) => Request | undefined;
export type Step = (world: World) => Promise<void>;

/** Functions made from random input, which print as that input in a counterexample. */
export function move<Input extends object, Made extends Plan | Step>(
  name: string,
  fields: { [Key in keyof Input]: fc.Arbitrary<Input[Key]> },
  make: (input: Input) => Made,
): fc.Arbitrary<Made> {
  return fc
    .record(fields, { noNullPrototype: true })
    .map((input) =>
      Object.assign(make(input as Input), { [fc.toStringMethod]: () => `${name}(${fc.stringify(input)})` }),
    );
}

export const rarely = fc.constantFrom(false, false, false, false, false, true);

export interface Aim {
  state?: Action['state'];
  /** Counted from the newest. It is small, so that requests in one step often meet on one action. */
  index: number;
}

/** Mostly an action in one of `states`, and now and then any action. */
export function aimAt(...states: Action['state'][]): fc.Arbitrary<Aim> {
  const state = fc.option(fc.constantFrom(...states), { nil: undefined, freq: 5 });
  return fc.record({ state, index: fc.nat(2) }, { noNullPrototype: true });
}

export function target({ actions }: Model, { state, index }: Aim): Action | undefined {
  const fitting = Object.values(actions).filter((action) => !state || action.state === state);
  return fitting.at(-1 - (index % fitting.length));
}

/** A plan for a request about an action that exists already. */
export function about(
  aim: Aim,
  send: (world: World, seen: Action) => Promise<unknown>,
  play: (model: Model, action: Action, seen: Action) => Expected,
): Plan {
  return (known) => {
    const seen = target(known, aim);
    return (
      seen && {
        send: (world) => send(world, seen),
        play: (model) => play(model, model.actions[seen.id], seen),
      }
    );
  };
}
