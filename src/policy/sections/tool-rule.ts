import { type Static, Type } from '@sinclair/typebox';
import { ConstraintSchema } from '../constraints/constraint.js';
import { checked, choice, dictionary, flag, formatted, integer, mapping, name } from '../yaml/fields.js';

const PIN = /^sha256:[0-9a-f]{64}$/;

export const ToolRuleSchema = checked(
  mapping({
    name: name({ description: "The tool's exact name." }),
    risk: choice(['low', 'normal', 'high'], {
      default: 'normal',
      description: '`high` always asks a human.',
    }),
    require_approval: flag({ default: false, description: 'Ask a human about every call.' }),
    args: Type.Optional(dictionary(ConstraintSchema, { description: 'Constraints, by top-level argument.' })),
    on_mismatch: choice(['approve', 'deny'], {
      default: 'approve',
      description: 'For a call outside the constraints, the pin or a cap: ask a human, or refuse.',
    }),
    max_calls_per_day: Type.Optional(
      integer({ minimum: 1, description: 'The most allowed calls in a UTC day.' }),
    ),
    definition_sha256: Type.Optional(
      formatted(
        { description: 'The hash of the definition that each call must come with.' },
        (pin) => PIN.test(pin),
        {
          message: 'must be `sha256:` and 64 lowercase hex digits',
          help: '`sallyport gate hash-definition` prints it',
        },
      ),
    ),
    remember_approval: flag({
      default: false,
      description: 'Reuse an approval for an identical call inside `repeat_window`.',
    }),
    allow_grants: flag({
      default: false,
      description: 'Operators may approve a bounded run of calls ahead.',
    }),
  }),
  function* (rule) {
    for (const key of ['remember_approval', 'allow_grants'] as const) {
      if (rule.risk === 'high' && rule[key])
        yield { at: [key], message: 'cannot go with `risk: high`, where a human sees every call' };
    }
    for (const key of Object.keys(rule.args ?? {})) {
      if (key.startsWith('#'))
        yield { at: ['args', key], message: 'is not a usable argument name: it starts with `#`' };
    }
  },
);

export type ToolRule = Static<typeof ToolRuleSchema>;
