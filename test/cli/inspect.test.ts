import { expect, test } from 'vitest';
import { sallyport } from '../harness/cli.js';
import { OPERATOR_TOKEN, startGate } from '../harness/gate.js';

test('inspect prints the path and the reasons, from the gate or from its store', async () => {
  const gate = await startGate({ tools: '- {name: send, require_approval: true}' });
  await gate.ask({ action_id: 'a', tool: 'send', agent: 'bot\u001b[2J', mode: 'async' });
  await gate.deny('a', { note: 'not today' });
  const env = { SALLYPORT_URL: gate.url, SALLYPORT_OPERATOR_TOKEN: OPERATOR_TOKEN };

  const { stdout } = await sallyport(['inspect', 'a'], { cwd: gate.folder, env });
  expect(stdout).toMatch(/reject +pending -> denied +rcpt_/);
  expect(stdout).toMatch(/> +deny +operator +denied by admin: not today/);
  expect(stdout).not.toContain('\u001b');

  for (const words of [
    ['inspect', '..'],
    ['approve', '.'],
  ]) {
    const { stderr } = await sallyport(words, { cwd: gate.folder, env });
    expect(stderr).toContain(`no action has the id "${words[1]}"`);
  }

  const history = (await gate.request('/operator/actions/a/history')).json;
  await gate.stop();
  expect(JSON.parse((await sallyport(['inspect', 'a', '--json'], { cwd: gate.folder })).stdout)).toEqual(
    history,
  );
  const chart = await sallyport(['inspect', 'a', '--mermaid'], { cwd: gate.folder });
  expect(chart.stdout).toContain('pending --> denied: deny, reject (step 2), withdraw, revoke');
});
