import { createHmac, randomBytes } from 'node:crypto';
import type { Pass, PassKind } from '../../machines/controls/passes.js';
import type { Engine } from '../../machines/engine.js';
import { SESSION_MS, SIGN_IN_CODE_MS, type SignInCode } from '../../wire/session.js';
import { formatTime } from '../../wire/time.js';
import type { Keyring, Operator } from '../keyring.js';

const LIFE_MS: Record<PassKind, number> = { code: SIGN_IN_CODE_MS, session: SESSION_MS };

/** One-time codes and sessions. They live in the store, and hold only while their operator's token does. */
export interface Passes {
  issueCode(operator: Operator): Promise<SignInCode>;
  spendCode(code: string): Promise<Operator | undefined>;
  openSession(operator: Operator): Promise<string>;
  findSession(session: string): Promise<Operator | undefined>;
  endSession(session: string): Promise<void>;
  /** Ends the passes of those of `former` whose token is gone, so that they do not return with it. */
  endOutdated(former: Operator[]): Promise<void>;
}

export function createPasses(engine: Engine, keyring: Keyring): Passes {
  async function issue(kind: PassKind, operator: Operator): Promise<{ secret: string; expiresAtMs: number }> {
    const secret = randomBytes(32).toString('base64url');
    const pass = { operator: operator.name, proof: proofOf(secret, operator) };
    return {
      secret,
      expiresAtMs: await engine.call('keepPass', { kind, secret, pass, lifeMs: LIFE_MS[kind] }),
    };
  }

  function holderOf(secret: string, pass: Pass | undefined): Operator | undefined {
    const operator = keyring.operators().find(({ name }) => name === pass?.operator);
    return operator && proofOf(secret, operator) === pass?.proof ? operator : undefined;
  }

  return {
    async issueCode(operator) {
      const { secret, expiresAtMs } = await issue('code', operator);
      return { operator: operator.name, code: secret, expires_at: formatTime(expiresAtMs) };
    },
    spendCode: async (secret) => holderOf(secret, await engine.call('takePass', { kind: 'code', secret })),
    openSession: async (operator) => (await issue('session', operator)).secret,
    findSession: async (secret) =>
      holderOf(secret, await engine.call('findPass', { kind: 'session', secret })),
    endSession: async (secret) => void (await engine.call('takePass', { kind: 'session', secret })),
    async endOutdated(former) {
      const isCurrent = ({ name, token }: Operator): boolean =>
        keyring.operators().some((operator) => operator.name === name && operator.token === token);
      const operators = former.filter((operator) => !isCurrent(operator)).map(({ name }) => name);
      // They open nothing either way, so a store that cannot write must not fail a reload that is in force.
      if (operators.length > 0) await engine.call('endPasses', { operators }).catch(() => {});
    },
  };
}

/** Keyed by the secret, which the store never sees, so the store cannot be used to test guesses at a token. */
function proofOf(secret: string, { token }: Operator): string {
  return createHmac('sha256', secret).update(token).digest('base64url');
}
