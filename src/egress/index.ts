export { isPublicAddress } from './addresses.js';
export { guardedFetch } from './guarded-fetch.js';
export type { EgressOptions } from './rules.js';
export { EgressError, type EgressRefusal } from './rules.js';
