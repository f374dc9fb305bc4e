// Runs the files that scripts/bundle.js makes. As CommonJS they skip Node's loader of ES modules, and with
// the bytecode from the build they skip the compiler. Another version of V8 ignores that bytecode.
const { readFileSync }: typeof import('node:fs') = require('node:fs');
const { join }: typeof import('node:path') = require('node:path');
const { Script }: typeof import('node:vm') = require('node:vm');

const FOLDER = join(__dirname, '../bundle');
const modules = new Map<string, { exports: unknown }>();

function compile(filename: string, cachedData?: Buffer): import('node:vm').Script {
  const source = `(function (module, exports, require, __dirname) {${readFileSync(filename, 'utf8')}\n})`;
  return new Script(source, { filename, cachedData });
}

/** Works as `require` does in the bundle's folder. */
function load(id: string): unknown {
  if (!id.startsWith('./')) return require(id);
  let loaded = modules.get(id);
  if (!loaded) {
    loaded = { exports: {} };
    modules.set(id, loaded);
    const file = join(FOLDER, id);
    compile(file, readFileSync(`${file}.cache`)).runInThisContext()(loaded, loaded.exports, load, FOLDER);
  }
  return loaded.exports;
}

module.exports = { compile, load };

// The build copies this file to hook.cjs, which installed hooks start, so that they read no other file first.
if (require.main === module) load('./hook-main.cjs');
