import { execFileSync } from 'node:child_process';
import { appendFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { postgresProgram } from '../../bench/postgres.js';
import { hasPostgres, newPostgresDatabase, PASSWORD } from '../harness/postgres.js';
import { onPostgres } from './postgres-gate.js';

describe.skipIf(!hasPostgres)('on PostgreSQL', () => {
  test('the commands that open the store work beside a running gate, and make no file', async () => {
    const { run, serve, folder } = onPostgres(await newPostgresDatabase());
    const gate = await serve();
    await gate.consume(await gate.ask({ tool: 'read', action_id: 'done' }));
    await gate.ask({ tool: 'send', action_id: 'waiting', mode: 'async' });
    const noOperator = { SALLYPORT_OPERATOR_TOKEN: '' };
    const outputs = await Promise.all([
      run('doctor'),
      run('pending', noOperator),
      run('inspect done', noOperator),
      run('replay --history --json'),
      run('suggest'),
      run('receipts list'),
      run('receipts export --format chain --out chain.jsonl'),
    ]);
    expect(outputs.filter(({ code }) => code !== 0)).toEqual([]);
    const [doctor, pending, inspect, , , list] = outputs.map(({ stdout }) => stdout);
    expect(doctor).toContain('the store at DATABASE_URL opens with its key');
    expect(pending).toContain('waiting  tool-gate / send');
    expect(inspect).toContain('consumed');
    expect(list).toContain('done');
    expect((await run('receipts verify chain.jsonl')).stdout).toContain('OK  3 receipts');

    await run('gate contain agent rogue');
    expect((await gate.ask({ tool: 'read', agent: 'rogue' })).decision).toBe('deny');
    appendFileSync(join(folder, 'sallyport.yaml'), 'half: [edited');
    expect((await run('gate freeze')).stderr).toContain('using the store at DATABASE_URL');
    expect(await gate.ask({ tool: 'read' })).toMatchObject({ rule: 'freeze' });
    expect(JSON.parse((await run('gate status --json')).stdout)).toMatchObject({
      frozen: true,
      contained: 1,
    });
    expect(readdirSync(folder).sort()).toEqual(['chain.jsonl', 'sallyport.yaml']);
  });

  test('backup and restore of a file say what to use, and doctor passes a database that is still empty', async () => {
    const { run } = onPostgres(await newPostgresDatabase());
    const [backup, restore, doctor, keyless] = await Promise.all([
      run('backup copy.db'),
      run('restore copy.db'),
      run('doctor'),
      run('gate freeze', { SALLYPORT_MASTER_KEY: '' }),
    ]);
    expect(backup).toMatchObject({ code: 1, stderr: expect.stringContaining('pg_dump') });
    expect(backup.stderr).not.toContain(PASSWORD);
    expect(restore).toMatchObject({ code: 1, stderr: expect.stringContaining('pg_restore') });
    expect(doctor).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('will be made at the first start'),
    });
    expect(keyless).toMatchObject({ code: 1, stderr: expect.stringContaining('needs SALLYPORT_MASTER_KEY') });
  });

  test('a permit that was spent after pg_dump is dead after pg_restore and restore --in-place', async () => {
    const [url, restoredUrl] = [await newPostgresDatabase(), await newPostgresDatabase()];
    const { run, serve, folder } = onPostgres(url);
    const gate = await serve();
    const permit = await gate.ask({ tool: 'read' });
    execFileSync(postgresProgram('pg_dump'), ['--format=custom', '--file=gate.dump', url], { cwd: folder });
    const later = await serve();
    expect((await later.consume(permit)).permit).toBe('execute');
    await gate.ask({ tool: 'read' });
    await run('receipts checkpoint --out late.json');
    expect(await run('restore --in-place')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('Stop every'),
    });
    await Promise.all([gate.stop(), later.stop()]);

    const flags = ['--single-transaction', '--no-owner', `--dbname=${restoredUrl}`, 'gate.dump'];
    execFileSync(postgresProgram('pg_restore'), flags, { cwd: folder });
    const there = { DATABASE_URL: restoredUrl };
    expect((await run('restore --in-place', there)).stdout).toContain('prompts expired: 1');
    const restored = await serve(there);
    expect(await restored.ask({ tool: 'read' })).toMatchObject({ rule: 'freeze' });
    await run('gate unfreeze', there);
    expect(await restored.consume(permit)).toMatchObject({ status: 409, state: 'expired' });
    expect((await run('receipts verify', there)).code).toBe(0);
    const { faults } = JSON.parse((await run('receipts verify --json --checkpoint late.json', there)).stdout);
    expect(faults.map(({ kind }) => kind)).toEqual(['restored', 'restored']);
  });
});
