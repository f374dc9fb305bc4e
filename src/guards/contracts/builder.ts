/** The public entry `sallyport/contracts`. */

import type { Dialect } from './argument-predicates.js';
import type { Contract, Predicate } from './contract.js';
import { type ContractDocument, parseDocument, SCHEMA } from './document.js';

export type { ContractDocument };

interface ArgumentOptions {
  /** Pass a call in which the argument is missing or null. */
  optional?: boolean;
}

/** One tool's contract. Each method returns a new builder, with one more predicate. */
export interface ContractBuilder<Argument extends string = string> {
  piiScan(argument: Argument, options?: ArgumentOptions): this;
  deniedKeywords(argument: Argument, keywords: readonly string[], options?: ArgumentOptions): this;
  recipientDomainAllowList(argument: Argument, domains: readonly string[], options?: ArgumentOptions): this;
  shellMetacharDeny(argument: Argument, dialect: Dialect, options?: ArgumentOptions): this;
  pathContainment(
    argument: Argument,
    roots: readonly string[],
    options?: ArgumentOptions & { basePath?: string },
  ): this;
  maxDistinctValues(argument: Argument, max: number, options?: ArgumentOptions): this;
  forbiddenIfPrecededBy(triggerTools: readonly string[]): this;
  toJSON(): Contract;
}

/** Starts a contract. Given the type of the tool's arguments, it accepts only their names. */
export function contract<Args extends object = Record<string, unknown>>(
  tool: string,
): ContractBuilder<keyof Args & string> {
  return builderOf(tool, []);
}

/** A `gatekeeper.contract/1` document, to be saved as JSON. It throws if the gate would refuse that file. */
export function buildContracts(...contracts: Pick<ContractBuilder, 'toJSON'>[]): ContractDocument {
  return parseDocument(JSON.stringify({ schema: SCHEMA, contracts }));
}

function builderOf(tool: string, predicates: Predicate[]): ContractBuilder {
  const add = (kind: Predicate['kind'], options: object): ContractBuilder =>
    builderOf(tool, [...predicates, { ...structuredClone(options), kind }]);
  return {
    piiScan: (argument, options) => add('piiScan', { ...options, argument }),
    deniedKeywords: (argument, keywords, options) =>
      add('deniedKeywords', { ...options, argument, keywords }),
    recipientDomainAllowList: (argument, allowedDomains, options) =>
      add('recipientDomainAllowList', { ...options, argument, allowedDomains }),
    shellMetacharDeny: (argument, dialect, options) =>
      add('shellMetacharDeny', { ...options, argument, dialect }),
    pathContainment: (argument, allowedRoots, options) =>
      add('pathContainment', { ...options, argument, allowedRoots }),
    maxDistinctValues: (argument, max, options) => add('maxDistinctValues', { ...options, argument, max }),
    forbiddenIfPrecededBy: (triggerTools) => add('forbiddenIfPrecededBy', { triggerTools }),
    toJSON: () => structuredClone({ tool, predicates }),
  };
}
