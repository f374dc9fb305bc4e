import type { Credentials } from '../policy/credentials.js';
import { SallyportError } from '../wire/errors.js';
import { sha256 } from '../wire/hash.js';

/** Who made a request. `token` is the key of their request signatures. */
export type Identity =
  { role: 'agent'; token: string; caller?: string } | { role: 'operator'; token: string; name: string };
export type Role = Identity['role'];

const BEARER = /^Bearer +(.+)$/i;
const WRONG_ROLE: Record<Role, string> = {
  agent: "this route takes an agent's token, and an operator's is not one",
  operator: "this route takes an operator's token; an agent's token can never approve",
};

/** The tokens in force. They are found by their hashes, so timing says nothing of how close a guess was. */
export class Keyring {
  private identities = new Map<string, Identity>();
  grantSigning: Credentials['grantSigning'];

  constructor(credentials: Credentials) {
    this.replace(credentials);
  }

  replace({ agentToken, callers, operators, grantSigning }: Credentials): void {
    this.grantSigning = grantSigning;
    const identities: Identity[] = [
      ...operators.map(({ name, token }) => ({ role: 'operator', token, name }) as const),
      ...callers.map(({ name, token }) => ({ role: 'agent', token, caller: name }) as const),
    ];
    if (agentToken !== undefined) identities.push({ role: 'agent', token: agentToken });
    this.identities = new Map(identities.map((identity) => [sha256(identity.token), identity]));
  }

  authenticate(authorization: string | undefined, role: Role): Identity {
    const token = BEARER.exec(authorization ?? '')?.[1];
    if (!token) throw new SallyportError('unauthorized', 'send the header `Authorization: Bearer <token>`');
    const identity = this.identities.get(sha256(token));
    if (!identity)
      throw new SallyportError('unauthorized', 'the bearer token is not one that this gate knows');
    if (identity.role !== role) throw new SallyportError('forbidden', WRONG_ROLE[role]);
    return identity;
  }
}
