import { Type } from '@sinclair/typebox';
import { checked, choice, mapping, variable } from '../../wire/fields.js';

export const ExecutionGrantSchema = checked(
  mapping(
    {
      format: choice(['dcg1', 'jws'], {
        default: 'dcg1',
        description:
          '`dcg1` is signed with a shared secret, `jws` with an Ed25519 key that only the gate holds.',
      }),
      secret_env: Type.Optional(
        variable({ description: 'For `dcg1`: the variable that holds the key, which the tool holds too.' }),
      ),
    },
    { description: 'Sign an execution grant on every consume.' },
  ),
  function* ({ format, secret_env }) {
    if (format === 'dcg1' && secret_env === undefined)
      yield { message: 'needs `secret_env`, or `format: jws`' };
    if (format === 'jws' && secret_env !== undefined)
      yield {
        at: ['secret_env'],
        message: 'cannot go with `format: jws`, whose key comes from the master key',
      };
  },
);
