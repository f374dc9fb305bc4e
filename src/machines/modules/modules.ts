import type { GuardCost } from '../../guards/module-contract.js';
import type { ModuleConfig } from '../../policy/config/guards.js';
import { isModuleConfig } from '../../policy/config/guards.js';
import type { Call } from '../../policy/decision.js';
import type { Guard } from '../../policy/guards/guard-set.js';
import type { Policy } from '../../policy/policy.js';
import { SallyportError } from '../../wire/errors.js';
import { visible } from '../../wire/visible.js';
import { type Adviser, consult, type FailureListener } from './consult.js';
import type { Failure } from './messages.js';
import { ModulePool } from './pool.js';

/** The running `module` and `probe` guards of one policy. */
export interface Modules {
  /** The call as they leave it, with their objections. Nothing, and at once, if it concerns none of them. */
  consult(call: Call): Promise<Call> | undefined;
  costOf(guard: Guard<unknown>): GuardCost | undefined;
  close(): void;
}

/** Loads every module, or none: it throws `bad_setup` with all that is wrong. */
export async function startModules(
  policy: Policy,
  clock: () => Promise<number>,
  onFailure: FailureListener,
): Promise<Modules> {
  const advisers = policy.guards.calls.flatMap((guard): Adviser[] =>
    isModuleConfig(guard.config) ? [{ guard, pool: new ModulePool(guard.config) }] : [],
  );
  const close = (): void => {
    for (const { pool } of advisers) pool.close();
  };

  const costs = new Map<string, GuardCost>();
  const problems: string[] = [];
  for (const { guard, pool } of advisers) {
    const loaded = await pool.load();
    if (loaded.verdict === 'loaded') costs.set(guard.id, loaded.cost);
    else problems.push(`${guard.rule}: ${describe(pool.config, loaded)}`);
  }
  if (problems.length > 0) {
    close();
    throw new SallyportError('bad_setup', problems.join('\n'));
  }

  return {
    consult(call) {
      const concerned = advisers.filter(({ guard }) => guard.appliesTo(call.tool));
      const rule = concerned.length > 0 && policy.mayAsk(call.caller, call.tool) && policy.ruleFor(call.tool);
      if (!rule) return undefined;
      const panel = { guards: policy.guards, advisers: concerned, ruleKey: rule.key, onFailure };
      return clock().then((nowMs) => consult({ ...panel, nowMs }, call));
    },
    costOf: ({ id }) => costs.get(id),
    close,
  };
}

/** Why a gate would not start with this module, if it would not. */
export async function problemWithModule(config: ModuleConfig): Promise<string | undefined> {
  const pool = new ModulePool(config);
  const loaded = await pool.load();
  pool.close();
  return loaded.verdict === 'failed' ? describe(config, loaded) : undefined;
}

function describe({ module }: ModuleConfig, { cause, detail }: Failure): string {
  return `${visible(module)} ${cause}${detail ? `: ${detail}` : ''}`;
}
