import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { startEngine } from '../../src/machines/engine.js';
import { openStore } from '../../src/store/open-store.js';
import type { StoredAction } from '../../src/store/store.js';
import { sha256 } from '../../src/wire/hash.js';
import { tempFolder } from '../harness/cli.js';
import { configFrom } from '../policy/config-from.js';
import { trailsOf, verifiedReceipts } from './verified-receipts.js';

const masterKey = Buffer.alloc(32, 1);
const config = configFrom(`
operators: [{name: admin, token_env: OPERATOR_TOKEN}]
tool_gate:
  tools: [{name: read}, {name: send, require_approval: true}]
`);

/** An engine that has been asked about one call of `tool`. */
async function asked(tool: string) {
  const store = await openStore({
    location: { path: join(tempFolder(), 'state.db') },
    masterKey,
    role: 'server',
  });
  const engine = await startEngine({ config, store, masterKey: new Uint8Array(32) });
  onTestFinished(() => engine.close());
  const actionId = 'only';
  const { answer } = await engine.call('ask', {
    actionId,
    tool,
    args: '{}',
    argsHash: sha256('{}'),
    agent: '',
    runId: '',
  });
  return {
    engine,
    claim: { actionId, bindingHash: answer.binding_hash ?? '' },
    trail: async () => trailsOf(await verifiedReceipts(store, masterKey))[actionId],
    async rewrite(damage: Damage) {
      await store.transact((transaction) => {
        const action = transaction.action(actionId) as StoredAction;
        const [step] = action.history;
        transaction.saveAction({ ...action, history: damage(step) });
      });
    },
  };
}

type Damage = (step: StoredAction['history'][number]) => StoredAction['history'];

const inSnapshot =
  (changes: object): Damage =>
  (step) => [{ ...step, snapshot: { ...(step.snapshot as object), ...changes } }];
const inContext =
  (changes: object): Damage =>
  (step) =>
    inSnapshot({ context: { ...(step.snapshot as { context: object }).context, ...changes } })(step);

const DAMAGE: Record<string, Damage> = {
  'is missing': () => [],
  'is null': (step) => [{ ...step, snapshot: null }],
  'is text': (step) => [{ ...step, snapshot: 'allowed' }],
  'names a state that the machine lacks': inSnapshot({ value: 'escalated' }),
  'disagrees with the stored state': inSnapshot({ value: 'consumed' }),
  'is of a failed actor': inSnapshot({ status: 'error' }),
  'has no context': inSnapshot({ context: undefined }),
  'has no decision': inContext({ decision: null }),
  'has lost its charges': inContext({ charges: undefined }),
};

describe.each(Object.entries(DAMAGE))('a snapshot that %s', (_, damage) => {
  const denied = { decision: 'deny', state: 'denied', rule: 'unrestorable' };

  test('releases no permit, and leaves one receipt of the denial', async () => {
    const { engine, claim, rewrite, trail } = await asked('read');
    await rewrite(damage);
    const { answer } = await engine.call('consume', claim);
    expect(answer).toMatchObject(denied);
    expect(answer.permit).toBeUndefined();
    expect(await engine.call('poll', claim)).toMatchObject(denied);
    expect(await trail()).toEqual(['policy_approve', 'deny']);
  });

  test('is shown to no operator, and cannot be approved', async () => {
    const { engine, claim, rewrite, trail } = await asked('send');
    await rewrite(damage);
    expect(await engine.call('pending', {})).toEqual([]);
    const reply = await engine.call('approve', { ...claim, operator: 'admin' });
    expect(reply).toMatchObject({ refused: true, answer: denied });
    expect(await trail()).toEqual(['prompt', 'deny']);
  });
});

test('a snapshot that is written back unharmed still releases its permit', async () => {
  const { engine, claim, rewrite } = await asked('read');
  await rewrite(inContext({}));
  expect((await engine.call('consume', claim)).answer.permit).toBe('execute');
});

test("a request about a finished action prints none of the caller's text", async () => {
  const warn = vi.spyOn(console, 'warn');
  onTestFinished(() => warn.mockRestore());
  const { engine, claim } = await asked('unlisted');
  expect((await engine.call('consume', { ...claim, precondition: 'private' })).refused).toBe(true);
  expect(warn).not.toHaveBeenCalled();
});
