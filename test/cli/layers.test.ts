import { spawnSync } from 'node:child_process';
import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { tempFolder } from '../harness/cli.js';

test('the layer check names each import that crosses a layer the wrong way, and no other', () => {
  const cwd = tempFolder({
    'src/wire/a.ts': "import type {\n  B,\n} from '../store/b.js';",
    'src/server/routes/a.ts':
      "import '../../wire/a.js';\nimport '../b.js';\nawait import('../../store/b.js');",
    'src/client/a.ts': "export * from '../cli/a.js';",
    'src/cli/a.ts': "import '../store/b.js';",
    'src/extra/a.ts': '',
  });
  const { status, stderr } = spawnSync(process.execPath, [resolve('scripts/check-layers.js')], { cwd });
  expect(status).toBe(1);
  expect(String(stderr).trim().split('\n').sort()).toEqual([
    'src/client/a.ts: client may not import cli',
    'src/extra/a.ts: extra has no row in scripts/check-layers.js',
    'src/server/routes/a.ts: server may not import store',
    'src/wire/a.ts: wire may not import store',
  ]);
});
