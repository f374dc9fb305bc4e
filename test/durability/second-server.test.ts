import { expect, test } from 'vitest';
import { sallyport } from '../harness/cli.js';
import { gateFolder, serveGate, storedTrails } from './served-gate.js';

test('a second server on the same file is refused, and an approval pending on the first survives', async () => {
  const folder = gateFolder();
  const gate = await serveGate(folder);
  const asked = await gate.ask('waiting', 'send');

  const second = await sallyport(['serve'], { cwd: folder });

  expect(second.code).toBeGreaterThan(0);
  expect(second.stderr).toContain('another Sallyport server is already using');
  expect(await gate.pending()).toMatchObject([{ action_id: 'waiting' }]);
  expect(await gate.approve(asked)).toMatchObject({ state: 'allowed' });
  expect(await gate.consume(asked)).toMatchObject({ permit: 'execute' });
  expect(await storedTrails(folder)).toEqual({ waiting: ['prompt', 'approve', 'consume'] });
});
