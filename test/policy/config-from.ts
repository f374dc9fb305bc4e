import { parseConfig } from '../../src/policy/config/load.js';
import type { Config } from '../../src/policy/config/schema.js';

export function configFrom(yaml: string): Config {
  return parseConfig(yaml).config;
}
