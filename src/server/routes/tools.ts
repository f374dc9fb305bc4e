import { Type } from '@sinclair/typebox';
import { route } from '../route.js';

const ToolSchema = Type.Object({
  name: Type.Optional(Type.String({ description: "A tool's exact name." })),
  match: Type.Optional(Type.String({ description: 'A glob of names, in place of `name`.' })),
  pinned: Type.Boolean({ description: "An ask must carry the tool's `definition`." }),
});

const CanarySchema = Type.Object({ name: Type.String(), description: Type.String() });

export const tools = route({
  name: 'listTools',
  summary: 'List the tools that this token may ask about',
  method: 'GET',
  path: '/gate/tools',
  access: 'agent',
  output: Type.Object({
    tools: Type.Array(ToolSchema),
    forbidden: Type.Array(Type.String(), {
      description: 'Names or globs, in lower case, of tools that a guard always denies, listed or not.',
    }),
    canaries: Type.Array(CanarySchema, { description: 'Lures to offer the model among its real tools.' }),
  }),
  statuses: { 200: 'Any other tool is denied.' },
  async handle({ identity: { caller } }, { engine }) {
    return { status: 200, body: await engine.call('tools', { caller }) };
  },
});
