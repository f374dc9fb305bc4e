import { defineConfig } from 'vite';

export default defineConfig({
  base: '/console/',
  logLevel: 'warn',
  // Whatever NODE_ENV the build runs under, the gate serves the same production bundle.
  define: { 'process.env.NODE_ENV': '"production"' },
  oxc: { jsx: { development: false } },
  build: {
    outDir: '../../dist/console',
    emptyOutDir: true,
    // The content security policy refuses `data:` URLs.
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    chunkSizeWarningLimit: 1000,
    license: { fileName: 'licenses.md' },
    rolldownOptions: { checks: { pluginTimings: false, moduleLevelDirective: false } },
  },
});
