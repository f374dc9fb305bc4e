export { guardedFetch } from './guarded-fetch.js';
export type { EgressOptions } from './rules.js';
export { EgressError, type EgressRefusal, isPublicAddress } from './rules.js';
