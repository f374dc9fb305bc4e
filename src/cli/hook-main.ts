import { runHook } from '../adapters/hooks/run-hook.js';

// This is the entry of the hook's bundle, which takes the same words as `main.js`: `gate hook <flags>`.
// The host waits for the exit, and `process.exit` spares it Node's orderly teardown.
void runHook(process.argv.slice(4)).then(process.exit);
