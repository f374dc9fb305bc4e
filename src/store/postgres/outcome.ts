/** How one run of some work ended. Calling it gives what the work returned, or throws what it threw. */
export type Outcome<Result = unknown> = () => Result;

/** A run that got a guess may throw for that reason alone, so its error is kept until the run is known to count. */
export function outcomeOf<Result>(work: () => Result, onThrow?: () => void): Outcome<Result> {
  try {
    const result = work();
    return () => result;
  } catch (error) {
    onThrow?.();
    return () => {
      throw error;
    };
  }
}
