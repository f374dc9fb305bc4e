export type ErrorCode =
  /** Input that is malformed or past a limit on its shape. */
  | 'bad_input'
  | 'too_large'
  | 'unauthorized'
  | 'forbidden'
  | 'not_found'
  /** The request is valid, but it no longer fits the current state. */
  | 'conflict'
  /** A config, an environment or a store file that the gate cannot start from. */
  | 'bad_setup'
  /** The store or the gate failed. Nothing was released, and the same request may be sent again. */
  | 'unavailable';

/** An expected failure. Its message names the cause, and is safe to show to whoever caused it. */
export class SallyportError extends Error {
  override readonly name = 'SallyportError';

  constructor(
    readonly code: ErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
