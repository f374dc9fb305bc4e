import fc from 'fast-check';
import { type Action, type Expected, type Model, touch } from './model.js';
import type { World } from './world.js';

/** One command, as it is sent to the gate and as it is played on the model. */
export interface Request {
  send(world: World): Promise<unknown>;
  play(model: Model): Expected;
}

/** Chooses a request from what is known before the step. There is none when it has nothing to aim at. */
export type Plan = (known: Model, position: number) => Request | undefined;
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
  /** An action that an ask has joined, by the id of that ask, if there is one. */
  asJoiner: boolean;
}

/** An action as it stood before the step, and the id to call it by. */
export type Seen = Action & { name: string };

/** Mostly an action in one of `states`, and now and then any action. */
export function aimAt(...states: Action['state'][]): fc.Arbitrary<Aim> {
  const state = fc.option(fc.constantFrom(...states), { nil: undefined, freq: 5 });
  return fc.record({ state, index: fc.nat(2), asJoiner: rarely }, { noNullPrototype: true });
}

export function target({ actions, joined }: Model, { state, index, asJoiner }: Aim): Seen | undefined {
  const fitting = Object.values(actions).filter((action) => !state || action.state === state);
  const joiners = Object.values(joined).filter(({ actionId }) => fitting.includes(actions[actionId]));
  const aimable = asJoiner && joiners.length > 0 ? joiners : fitting;
  const asked = aimable.at(-1 - (index % aimable.length));
  return asked && { ...actions[asked.actionId], name: asked.id };
}

/** A plan for a request about an action that exists already. */
export function about(
  aim: Aim,
  send: (world: World, seen: Seen) => Promise<unknown>,
  play: (model: Model, action: Action, seen: Seen) => Expected,
): Plan {
  return (known) => {
    const seen = target(known, aim);
    return (
      seen && {
        send: (world) => send(world, seen),
        play: (model) => play(model, touch(model, model.actions[seen.id]), seen),
      }
    );
  };
}
