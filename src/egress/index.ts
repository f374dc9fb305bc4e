export { isPublicAddress } from './addresses.js';
export { guardedFetch } from './guarded-fetch.js';
export { EgressError, type EgressRefusal } from './refusal.js';
export type { EgressOptions } from './rules.js';
