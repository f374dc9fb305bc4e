import { describe, expect, test } from 'vitest';
import { LIMITS } from '../../src/wire/limits.js';
import { hasPostgres } from '../harness/postgres.js';
import { startPair } from './cluster.js';

const TOOL_GATE =
  'guards: [{kind: block_storm, threshold: 1, contain: agent}, {kind: taint, sources: [read]}]';

describe.skipIf(!hasPostgres)('on PostgreSQL, an agent and a run with the longest name', () => {
  test.for([
    { kind: 'NUL', character: '\0' },
    { kind: 'the last character', character: '\u{10ffff}' },
    { kind: 'a character that normalising triples', character: '\u{1d160}' },
  ])('of $kind are served, contained and released', async ({ character }) => {
    const { a, b } = await startPair({ toolGate: TOOL_GATE });
    const name = character.repeat(LIMITS.nameLength);
    const read = (run_id) => a.ask({ tool: 'read', agent: name, run_id });

    const permit = await read(name);
    expect(await b.consume(permit)).toMatchObject({ permit: 'execute' });
    expect(await b.result(permit, 'some words '.repeat(20))).toMatchObject({ verdict: 'allow' });
    expect(await b.ask({ tool: name, agent: name, run_id: name })).toMatchObject({ rule: 'not listed' });
    expect(await read(name)).toMatchObject({ rule: 'guard.block_storm' });
    expect(await read('another')).toMatchObject({ rule: 'containment' });

    const [{ kind, id }] = await b.engine.call('contained');
    expect((await b.request('/operator/release', { body: { kind, id } })).status).toBe(200);
    expect(await read('a third')).toMatchObject({ decision: 'allow' });
  });
});
