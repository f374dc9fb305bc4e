import { type Engine, startEngine } from '../../src/machines/engine.js';
import type { Store } from '../../src/store/store.js';
import { configFrom } from '../policy/config-from.js';
import type { Database } from './database.js';
import { type Model, POLICY } from './model.js';

const config = configFrom(POLICY);

/** The real gate, what its clients have been told, and the models that explain all of that. */
export interface World {
  database: Database;
  store: Store;
  engine: Engine;
  clock: { nowMs: number };
  /** More than one while a race could have gone several ways that nobody can yet tell apart. */
  models: Model[];
  bindings: Map<string, string>;
  /** The action behind each `permit: execute`. */
  permits: string[];
  /** The receipts that events have announced, in order. */
  announced: string[];
}

export async function newWorld(database: Database): Promise<World> {
  const nowMs = Date.parse('2031-04-09T23:15:00.250Z');
  const models = [{ nowMs, actions: {}, cases: new Set<string>() }];
  const world = { database, clock: { nowMs }, models, bindings: new Map(), permits: [], announced: [] };
  return Object.assign(world, await boot(world));
}

export async function boot({ database, clock, announced }: Omit<World, 'store' | 'engine'>) {
  const store = await database.open(() => clock.nowMs);
  const engine = await startEngine({ config, store, masterKey: new Uint8Array(32) });
  engine.subscribe((event) => {
    if (event.type === 'action') announced.push(event.receiptId);
  });
  return { store, engine };
}
