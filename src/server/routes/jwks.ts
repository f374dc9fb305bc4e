import { Type } from '@sinclair/typebox';
import { route } from '../route.js';

export const jwks = route({
  name: 'grantKeys',
  summary: 'Get the public key that checks execution grants',
  method: 'GET',
  path: '/.well-known/jwks.json',
  access: 'public',
  output: Type.Object({ keys: Type.Array(Type.Object({})) }),
  statuses: { 200: 'A JSON Web Key Set. It is empty unless `execution_grant.format` is `jws`.' },
  handle: async (_, { grantSigner }) => ({ status: 200, body: { keys: await grantSigner.publicKeys() } }),
});
