import type { TObject } from '@sinclair/typebox';
import { argumentPattern } from './call/argument-pattern.js';
import { blockStorm } from './call/block-storm.js';
import { monetaryLimit, perToolBudget, runBudget } from './call/budgets.js';
import { domainAllowList } from './call/domain-allow-list.js';
import { canary, forbiddenTool } from './call/forbidden-tools.js';
import { probe, userModule } from './call/module.js';
import { sameBatch, sequence } from './call/order.js';
import { referentialIntegrity } from './call/referential-integrity.js';
import { rewrite } from './call/rewrite.js';
import { skillScript } from './call/skill-script.js';
import { taint } from './call/taint.js';
import type { GuardKind, ResultCheck } from './guard.js';
import { provenance } from './provenance/provenance.js';
import { hiddenInstruction, injection } from './result/injection.js';
import { secret } from './result/secret.js';
import { size, sizeAnomaly } from './result/size.js';

/** Every `kind` of `tool_gate.guards`. */
export const CALL_GUARDS: Record<string, GuardKind> = {
  forbidden_tool: forbiddenTool,
  argument_pattern: argumentPattern,
  domain_allow_list: domainAllowList,
  referential_integrity: referentialIntegrity,
  provenance,
  taint,
  sequence,
  same_batch: sameBatch,
  run_budget: runBudget,
  monetary_limit: monetaryLimit,
  per_tool_budget: perToolBudget,
  block_storm: blockStorm,
  skill_script: skillScript,
  canary,
  rewrite,
  probe,
  module: userModule,
};

/** Every `kind` of `tool_gate.result_guards`. */
export const RESULT_GUARDS: Record<string, GuardKind<TObject, ResultCheck>> = {
  injection,
  hidden_instruction: hiddenInstruction,
  secret,
  size,
  size_anomaly: sizeAnomaly,
};
