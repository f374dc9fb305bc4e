import { argumentPattern } from './call/argument-pattern.js';
import { blockStorm } from './call/block-storm.js';
import { monetaryLimit, perToolBudget, runBudget } from './call/budgets.js';
import { canary } from './call/canary.js';
import { domainAllowList } from './call/domain-allow-list.js';
import { forbiddenTool } from './call/forbidden-tool.js';
import { userModule } from './call/module.js';
import { probe } from './call/probe.js';
import { referentialIntegrity } from './call/referential-integrity.js';
import { rewrite } from './call/rewrite.js';
import { sameBatch } from './call/same-batch.js';
import { sequence } from './call/sequence.js';
import { skillScript } from './call/skill-script.js';
import { taint } from './call/taint.js';
import type { GuardKind } from './guard.js';
import { provenance } from './provenance/provenance.js';
import { hiddenInstruction } from './result/hidden-instruction.js';
import { injection } from './result/injection.js';
import { secret } from './result/secret.js';
import { size } from './result/size.js';
import { sizeAnomaly } from './result/size-anomaly.js';
import type { ResultGuardKind } from './result-guard.js';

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
export const RESULT_GUARDS: Record<string, ResultGuardKind> = {
  injection,
  hidden_instruction: hiddenInstruction,
  secret,
  size,
  size_anomaly: sizeAnomaly,
};
