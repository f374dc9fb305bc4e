import { Type } from '@sinclair/typebox';
import { SallyportError } from '../../wire/errors.js';
import {
  type Session,
  SessionSchema,
  SignInCodeSchema,
  type SignInRequest,
  SignInRequestSchema,
} from '../../wire/session.js';
import { sessionIn, setSession } from '../console/cookie.js';
import { checkOrigin } from '../console/origin.js';
import type { Operator } from '../keyring.js';
import { operatorWithCode, operatorWithToken } from '../operator-access.js';
import { route, type Services } from '../route.js';

export const showSession = route({
  name: 'showSession',
  summary: 'See who is signed in',
  method: 'GET',
  path: '/operator/session',
  access: 'operator',
  output: SessionSchema,
  statuses: { 200: 'The operator whose cookie or token this is.' },
  handle: async ({ identity }, services) => ({ status: 200, body: sessionOf(identity, services) }),
});

export const signIn = route({
  name: 'signIn',
  summary: 'Sign in to the console, from its own origin',
  method: 'POST',
  path: '/operator/session',
  access: 'public',
  input: SignInRequestSchema,
  output: SessionSchema,
  statuses: { 200: 'Signed in. The cookie opens the operator routes.' },
  async handle({ input, headers }, services) {
    checkOrigin(headers, 'POST');
    const operator = await operatorOf(input, services);
    const replaced = sessionIn(headers);
    if (replaced) await services.passes.endSession(replaced);
    const session = await services.passes.openSession(operator);
    return { status: 200, body: sessionOf(operator, services), headers: setSession(headers, session) };
  },
});

export const signOut = route({
  name: 'signOut',
  summary: 'Sign out of the console',
  method: 'POST',
  path: '/operator/session/end',
  access: 'operator',
  output: Type.Object({}),
  statuses: { 200: 'The session has ended, for every copy of its cookie.' },
  async handle({ identity, headers }, { passes }) {
    if (identity.session) await passes.endSession(identity.session);
    return { status: 200, body: {}, headers: setSession(headers) };
  },
});

export const issueSignInCode = route({
  name: 'issueSignInCode',
  summary: 'Get the code for a one-time sign-in link',
  method: 'POST',
  path: '/operator/session/code',
  access: 'operator',
  output: SignInCodeSchema,
  statuses: { 200: 'A code that signs in the holder of this token.' },
  async handle({ identity }, { passes }) {
    if (identity.session)
      throw new SallyportError('forbidden', "a session cannot renew itself; send the operator's token");
    return { status: 200, body: await passes.issueCode(identity) };
  },
});

async function operatorOf({ token, code }: SignInRequest, services: Services): Promise<Operator> {
  if (token && !code) return operatorWithToken(services, token.trim());
  if (code && !token) return operatorWithCode(services, code);
  throw new SallyportError('bad_input', 'send either `token` or `code`');
}

function sessionOf({ name }: Operator, { clock }: Services): Session {
  return { operator: name, now: new Date(clock()).toISOString() };
}
