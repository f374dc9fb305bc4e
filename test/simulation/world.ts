import { attachEngine, type Engine, startEngine } from '../../src/machines/engine.js';
import type { Store } from '../../src/store/store.js';
import { configFrom } from '../policy/config-from.js';
import { type Database, MASTER_KEY } from './database.js';
import { type Model, newModel } from './model.js';
import { type Settings, yamlOf } from './policy.js';

interface Gate {
  store: Store;
  engine: Engine;
  /** A second writer, with a connection and a chain of its own. */
  cli: Engine;
}

/** The real gate, what its clients have been told, and the models that explain all of that. */
export interface World extends Gate {
  database: Database;
  clock: { nowMs: number };
  /** How often it has leapt ahead. */
  leaps: number;
  /** More than one while a race could have gone several ways that nobody can yet tell apart. */
  models: Model[];
  bindings: Map<string, string>;
  /** By the time at which each ends. */
  grants: Map<number, { id: string; uses: number }>;
  /** The action behind each `permit: execute`. */
  permits: string[];
  /** The receipts that events have announced, in order. */
  announced: string[];
}

/** A gate on a shared store must keep a waiting call's arguments, as `validate` demands. */
const FIXED_IF_SHARED = { keepMinutes: null } as const;

export const configOf = (settings: Settings) => configFrom(yamlOf(settings));

export async function newWorld(database: Database, first: Settings): Promise<World> {
  const fixed = database.isShared ? FIXED_IF_SHARED : {};
  const settings = { ...first, ...fixed };
  const nowMs = Date.parse('2031-04-09T23:15:00.250Z');
  const told = { bindings: new Map(), grants: new Map(), permits: [], announced: [] };
  const world = {
    database,
    clock: { nowMs },
    leaps: 0,
    models: [{ ...newModel(nowMs, settings), fixed }],
    ...told,
  };
  return Object.assign(world, await boot(world, settings));
}

export async function boot(world: Omit<World, keyof Gate>, settings: Settings): Promise<Gate> {
  const { database, clock, announced } = world;
  const options = { config: configOf(settings), masterKey: MASTER_KEY };
  const store = await database.open('server', () => clock.nowMs);
  const engine = await startEngine({ ...options, store });
  engine.subscribe((event) => {
    if ('receiptId' in event && !event.isRemote) announced.push(event.receiptId);
  });
  const cli = attachEngine({ ...options, store: await database.open('cli', () => clock.nowMs) });
  return { store, engine, cli };
}

export async function shutDown({ engine, cli }: Gate): Promise<void> {
  await cli.close();
  await engine.close();
}
