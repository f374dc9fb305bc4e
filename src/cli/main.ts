#!/usr/bin/env node
const { load } = process.getBuiltinModule('module').createRequire(import.meta.url)('./load-bundle.cjs');
const [first, second, ...flags] = process.argv.slice(2);

// A reader that has seen enough, such as `head`, is no failure. Whatever exit code was set still stands.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

// A hook runs around every tool call of an agent, so it has a bundle of its own, without Commander.
const isHook = first === 'gate' && second === 'hook' && !flags.includes('--help') && !flags.includes('-h');
load(isHook ? './hook-main.cjs' : './program.cjs');
