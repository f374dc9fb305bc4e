import { runHook } from '../adapters/hooks/run-hook.js';

// The build bundles this as `hook.cjs`, which takes the same words as `main.js`: `gate hook <flags>`.
// Installed hooks start it directly, and so skip Node's loader of ES modules.
void runHook(process.argv.slice(4)).then((code) => {
  process.exitCode = code;
});
