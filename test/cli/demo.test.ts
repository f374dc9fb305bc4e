import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { sallyport, tempFolder } from '../harness/cli.js';

test("the demo shows each kind of answer, ignores the user's settings and leaves nothing behind", async () => {
  const cwd = tempFolder({ 'sallyport.yaml': 'nonsense: 1' });
  const env = { TMPDIR: cwd, DRAFTCAT_STATE_PATH: 'mine.db' };
  const { code, stdout, stderr } = await sallyport(['demo'], { cwd, env });

  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  const scenes = stdout.split(/^\d\. /m).slice(1);
  expect(scenes.map((scene) => scene.match(/(?<=^ +gate +)[A-Z]+/gm))).toEqual([
    ['ALLOW', 'EXECUTE'],
    ['DENY'],
    ['DENY'],
    ['PENDING', 'ALLOW', 'EXECUTE'],
    ['DENY'],
  ]);
  expect(scenes[4]).toContain('max_per_day');
  expect(stdout).toContain('The tool ran 2 times');
  expect(readdirSync(cwd)).toEqual(['sallyport.yaml']);
});
