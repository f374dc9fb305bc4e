import { AxeBuilder } from '@axe-core/playwright';
import Database from 'better-sqlite3';
import { expect, test } from 'vitest';
import { describeInBrowser, openConsole } from '../harness/browser.js';
import { startGate } from '../harness/gate.js';

/** The Activity view, once it has found a chain of `length` receipts intact. */
async function openActivity(length) {
  const gate = await startGate({ tools: '\n  - {name: read}' });
  await Promise.all(Array.from({ length }, (_, n) => gate.ask({ action_id: `r${n + 1}`, tool: 'read' })));
  const page = await openConsole(gate, '/activity');
  await page.getByText('Chain 1 is intact').waitFor();
  function sql(statement, ...values) {
    const database = new Database(gate.statePath);
    database.prepare(statement).run(...values);
    database.close();
  }
  return { gate, page, sql };
}

describeInBrowser('receipts that are changed while the gate runs', () => {
  test('edited, unreadable and deleted ones are marked, and the rest of the page works', async () => {
    const { page, sql } = await openActivity(9);
    const misshapen = '{"decided_at":"soon","decision":{},"tool":[1],"findings":7,"action_id":"\\ud800"}';
    sql(`UPDATE receipts SET body = replace(body, '"read"', '"wrote"') WHERE sequence = 8`);
    for (const [sequence, body] of [
      [7, '{'],
      [6, 'null'],
      [5, misshapen],
    ])
      sql('UPDATE receipts SET body = ? WHERE sequence = ?', body, sequence);
    sql('DELETE FROM receipts WHERE sequence = 2');
    await page.reload();

    await page.getByRole('cell', { name: 'receipt 2 of chain 1 is missing, so receipt 3' }).waitFor();
    expect(await page.getByText('is intact').count()).toBe(0);
    await page.getByText('Chain 1 is broken').waitFor();
    expect(await page.locator('p', { hasText: 'Do not trust' }).allTextContents()).toEqual(
      [8, 7, 6, 5].map((sequence) => expect.stringContaining(`receipt ${sequence} of chain 1 was edited`)),
    );
    expect((await new AxeBuilder({ page }).analyze()).violations).toEqual([]);
    await page.getByRole('button', { name: 'damaged receipt 7' }).click();
    await page.getByRole('dialog').getByText('Do not trust this receipt').waitFor();
    await page.keyboard.press('Escape');

    await page.getByRole('row', { name: 'wrote' }).getByRole('link').click();
    await page.locator('.inspector-step').getByText('Do not trust this receipt').waitFor();
  });

  test('the page says when the whole chain was verified, and finds a break on a page that is not shown', async () => {
    const { gate, page, sql } = await openActivity(60);
    const verifiedAt = async () => Date.parse(await page.locator('.chains time').getAttribute('datetime'));
    await page.getByText('Whole chain last verified').waitFor();
    const first = await verifiedAt();
    await gate.advance(60_000);
    await page.getByRole('button', { name: 'Verify now' }).click();
    await expect.poll(verifiedAt).toBe(first + 60_000);

    sql('DELETE FROM receipts WHERE sequence = 3');
    // Nobody presses anything: the open page has the chain read again.
    await page.getByText('Receipt 3 of chain 1 is missing').waitFor();
    await page.getByText('Last found intact').waitFor();
  });
});
