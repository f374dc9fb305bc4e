import type { Config } from '../policy/config-schema.js';
import { compilePolicy } from '../policy/policy.js';
import type { Store } from '../store/store.js';
import { messageOf, SallyportError } from '../wire/errors.js';
import { COMMANDS, type CommandName, type InputOf, type OutputOf } from './command-table.js';
import type { GateEvent } from './events.js';
import { Supervisor } from './supervisor.js';
import { startSweeper } from './sweeper.js';

/** The gate as its entrances see it, whether it runs in their thread or in its own. */
export interface Engine {
  /** Resolves after the commit. It fails only with a `SallyportError`. */
  call<Name extends CommandName>(name: Name, ...input: InputOf<Name>): Promise<OutputOf<Name>>;
  /** Committed events, in order. Returns the way to stop listening. */
  subscribe(listener: (event: GateEvent) => void): () => void;
  /** Finishes the commands under way, then closes the store. */
  close(): Promise<void>;
}

export interface EngineOptions {
  config: Config;
  store: Store;
}

/** An engine in this thread, which has reconciled what the last one left and sweeps until it is closed. */
export async function startEngine({ config, store }: EngineOptions): Promise<Engine> {
  const listeners = new Set<(event: GateEvent) => void>();
  const supervisor = new Supervisor(store, compilePolicy(config), (event) => {
    for (const listener of listeners) listener(event);
  });
  await COMMANDS.reconcile(supervisor);
  const stopSweeper = startSweeper(supervisor);
  const underWay = new Set<Promise<unknown>>();

  return {
    async call(name, ...input) {
      const command = COMMANDS[name] as (supervisor: Supervisor, ...input: unknown[]) => Promise<never>;
      let running: Promise<never> | undefined;
      try {
        running = command(supervisor, ...input);
        underWay.add(running);
        return await running;
      } catch (error) {
        if (error instanceof SallyportError) throw error;
        throw new SallyportError('unavailable', `the gate failed: ${messageOf(error)}`, { cause: error });
      } finally {
        if (running) underWay.delete(running);
      }
    },
    subscribe(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
    async close() {
      await Promise.allSettled([stopSweeper(), ...underWay]);
      await store.close();
    },
  };
}
