import { writeFileSync } from 'node:fs';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { build } from 'vite';

// A hook starts twice for every tool call, so `src/cli/hook.cts` runs it from one file, compiled ahead.

const LAZY = '\0lazy:';
/** Node's modules that most calls never reach, with what is imported from each. Any other name fails the build. */
const RARELY_USED = {
  'node:crypto': ['createHash', 'createHmac', 'hash', 'randomBytes', 'randomUUID', 'timingSafeEqual'],
  'node:os': ['homedir'],
  'node:timers/promises': ['setTimeout'],
};

const loadOnFirstUse = {
  name: 'load-on-first-use',
  enforce: 'pre',
  resolveId: (id) => (Object.hasOwn(RARELY_USED, id) ? LAZY + id : undefined),
  load(id) {
    if (!id.startsWith(LAZY)) return undefined;
    const builtin = id.slice(LAZY.length);
    return RARELY_USED[builtin]
      .map(
        (name) =>
          `export const ${name} = (...args) => process.getBuiltinModule('${builtin}').${name}(...args);`,
      )
      .join('\n');
  },
};

async function bundle() {
  const { output } = await build({
    configFile: false,
    logLevel: 'warn',
    publicDir: false,
    plugins: [loadOnFirstUse],
    // Without the `node` condition, under which @noble/hashes would load `node:crypto` at once.
    ssr: { noExternal: true, resolve: { conditions: ['module'] } },
    build: {
      ssr: 'dist/cli/hook-main.js',
      write: false,
      minify: true,
      target: 'node20',
      // A `vm.Script` has no `import()`.
      rolldownOptions: { output: { format: 'cjs', codeSplitting: false, dynamicImportInCjs: false } },
    },
  });
  return `(function (require) {'use strict';\n${output[0].code}\n})`;
}

/** The bytecode of every function, where V8 would compile each at its first call. */
function compile(source) {
  setFlagsFromString('--no-lazy');
  const script = new Script(source);
  // V8 takes a cache only under the flags that it was saved with.
  setFlagsFromString('--lazy');
  return script.createCachedData();
}

const source = await bundle();
writeFileSync('dist/cli/hook.bundle.js', source);
writeFileSync('dist/cli/hook.bundle.cache', compile(source));
