import { type Static, Type } from '@sinclair/typebox';

const secret = (description: string) => Type.Optional(Type.String({ description, 'x-expected': 'a string' }));

export const SignInRequestSchema = Type.Object(
  {
    token: secret("An operator's token."),
    code: secret('The code of a one-time link, in place of a token.'),
  },
  { additionalProperties: false },
);
export type SignInRequest = Static<typeof SignInRequestSchema>;

export const SessionSchema = Type.Object({
  operator: Type.String({ description: 'The name that goes on receipts.' }),
  now: Type.String({ format: 'date-time', description: "The gate's clock, which deadlines are judged by." }),
});
export type Session = Static<typeof SessionSchema>;

export const SignInCodeSchema = Type.Object({
  operator: Type.String({ description: 'Whom the code signs in.' }),
  code: Type.String({ description: 'Open `/console#code=<code>`. It works once.' }),
  expires_at: Type.String({ format: 'date-time' }),
});
export type SignInCode = Static<typeof SignInCodeSchema>;

export const SESSION_MS = 12 * 60 * 60_000;
export const SIGN_IN_CODE_MS = 10 * 60_000;
