/** The entry point of the threads that read large bodies. */
export { readBody as default } from './envelope.js';
