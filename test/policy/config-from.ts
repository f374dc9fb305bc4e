import type { Config } from '../../src/policy/config-schema.js';
import { parseConfig } from '../../src/policy/load-config.js';

export function configFrom(yaml: string): Config {
  return parseConfig(yaml).config;
}
