import { Type } from '@sinclair/typebox';
import { freezeStateOf } from '../../machines/controls/freeze.js';
import { FreezeStateSchema } from '../../wire/operating.js';
import { FreezeRequestSchema } from '../../wire/requests.js';
import { route } from '../route.js';

const FREEZE_ROUTE = {
  method: 'POST',
  access: 'operator',
  output: Type.Object({ changed: Type.Boolean(), ...FreezeStateSchema.properties }),
} as const;

export const freeze = route({
  ...FREEZE_ROUTE,
  name: 'freeze',
  summary: 'Stop every call',
  path: '/operator/freeze',
  input: FreezeRequestSchema,
  isBodyOptional: true,
  statuses: { 200: 'Frozen. A gate that already was keeps its first reason and time.' },
  async handle({ identity, input: { reason } }, { engine }) {
    const { changed, freeze: frozen } = await engine.call('freeze', { by: identity.name, reason });
    return { status: 200, body: { changed, ...freezeStateOf(frozen) } };
  },
});

export const unfreeze = route({
  ...FREEZE_ROUTE,
  name: 'unfreeze',
  summary: 'Lift the freeze',
  path: '/operator/unfreeze',
  statuses: { 200: 'Not frozen.' },
  async handle({ identity }, { engine }) {
    const { changed } = await engine.call('unfreeze', { by: identity.name });
    return { status: 200, body: { changed, frozen: false } };
  },
});
