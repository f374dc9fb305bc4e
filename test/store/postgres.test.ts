import { describe } from 'vitest';
import { hasPostgres, newPostgresDatabase } from '../harness/postgres.js';
import { storeContract } from './contract.js';
import { open } from './samples.js';

describe.skipIf(!hasPostgres)('the store contract', () =>
  storeContract(async () => {
    const url = await newPostgresDatabase();
    return (options) => open('', { ...options, location: { url } });
  }),
);
