import { build } from 'vite';

// A hook starts twice for every tool call, and Node loads one CommonJS file much faster than twenty modules.
await build({
  configFile: false,
  logLevel: 'warn',
  publicDir: false,
  build: {
    ssr: 'dist/cli/hook.js',
    outDir: 'dist/cli',
    emptyOutDir: false,
    target: 'node20',
    rolldownOptions: { output: { format: 'cjs', entryFileNames: 'hook.cjs', codeSplitting: false } },
  },
});
