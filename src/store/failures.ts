import { messageOf, SallyportError } from '../wire/errors.js';

export function unavailable(cause: unknown): SallyportError {
  return new SallyportError('unavailable', `the store is unavailable: ${messageOf(cause)}`, { cause });
}

export function badSetup(message: string): SallyportError {
  return new SallyportError('bad_setup', message);
}

export function noStoreAt(path: string): SallyportError {
  return badSetup(
    `there is no store at ${path}. Check \`state.path\`, or run \`sallyport serve\` once to make it`,
  );
}

/** Passes our own errors on, because they already say what to do, and adds the subject to any other. */
export function asSetupError(cause: unknown, subject: string): SallyportError {
  if (cause instanceof SallyportError) return cause;
  return new SallyportError('bad_setup', `cannot use ${subject}: ${messageOf(cause)}`, { cause });
}

/** Runs statements, and turns their failure into the store's own error. */
export type Attempt = <Result>(statements: () => Result) => Result;

export const attemptRead: Attempt = (statement) => {
  try {
    return statement();
  } catch (error) {
    throw unavailable(error);
  }
};
