/** The entry point of the threads that read large results. */
export { readResultBody as default } from './result-body.js';
