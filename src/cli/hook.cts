// What installed hooks start. As CommonJS it skips Node's loader of ES modules, and with the bytecode
// from the build it skips the compiler. Another version of V8 ignores that bytecode and compiles the source.
const { readFileSync }: typeof import('node:fs') = require('node:fs');
const { Script }: typeof import('node:vm') = require('node:vm');

const filename = `${__dirname}/hook.bundle.js`;
const cachedData = readFileSync(`${__dirname}/hook.bundle.cache`);
new Script(readFileSync(filename, 'utf8'), { filename, cachedData }).runInThisContext()(require);
