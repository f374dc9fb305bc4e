/** Takes the guards that a replay cannot run out of a config. */
import type { GuardConfig } from '../../policy/config/guards.js';
import type { Config } from '../../policy/config/schema.js';
import { compileGuards } from '../../policy/guards/guard-set.js';

export interface Replayable {
  config: Config;
  /** The guards that were taken out, named like rules. */
  skipped: string[];
}

/** A probe looks at the world as it is now, which a replay must neither touch nor trust. */
export function forRecordedRuns(config: Config): Replayable {
  return without(
    config,
    config.tool_gate.guards.filter(({ kind }) => kind === 'probe'),
  );
}

/** The gate's history holds no user's input, no result and no `batch`, so guards that read those are taken out. */
export function forHistory(config: Config): Replayable {
  const { calls, results } = compileGuards(config.tool_gate);
  const blind = calls.filter(
    ({ check, config: { kind } }) =>
      check.onInput || check.onResult || kind === 'same_batch' || kind === 'probe',
  );
  const opened = { ...config, tool_gate: { ...config.tool_gate, run_token_env: undefined } };
  return without(
    opened,
    [...blind, ...results].map((guard) => guard.config),
  );
}

function without(config: Config, guards: GuardConfig[]): Replayable {
  const gate = config.tool_gate;
  const stays = (guard: GuardConfig): boolean => !guards.includes(guard);
  return {
    config: {
      ...config,
      state: { ...config.state, keep_arguments: '0' },
      tool_gate: {
        ...gate,
        guards: gate.guards.filter(stays),
        result_guards: gate.result_guards.filter(stays),
      },
    },
    skipped: [...new Set(guards.map(({ name, kind }) => `guard.${name ?? kind}`))],
  };
}
