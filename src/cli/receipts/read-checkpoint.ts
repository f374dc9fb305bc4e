import { Type } from '@sinclair/typebox';
import { readText } from '../../policy/config/read-text.js';
import { type Checkpoint, isSignedBy } from '../../store/receipts/checkpoint.js';
import { SallyportError } from '../../wire/errors.js';
import { conformTo, parseDocument } from './documents.js';

const closed = { additionalProperties: false };
const CheckpointSchema = Type.Object(
  {
    version: Type.Literal(1),
    created_at: Type.String(),
    heads: Type.Array(
      Type.Object({ chain: Type.Integer(), sequence: Type.Integer(), hash: Type.String() }, closed),
    ),
    public_key: Type.String(),
    signature: Type.String({ pattern: '^[0-9a-f]{128}$' }),
  },
  closed,
);

/** The checkpoint in a file, only if `publicKey` signed it. The key that the file names is never trusted. */
export function readCheckpoint(path: string, publicKey: string): Checkpoint {
  const checkpoint = conformTo(CheckpointSchema, parseDocument(readText(path), path), 'a checkpoint');
  if (isSignedBy(checkpoint, publicKey)) return checkpoint;
  throw new SallyportError(
    'bad_setup',
    `the checkpoint ${path} is not signed by the key ${publicKey}: it was edited or forged, or is another gate's`,
  );
}
