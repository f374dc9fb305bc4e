import { useCallback, useEffect, useState } from 'react';

/** Longer than it takes to notice that the screen has changed, and to hold back a finger. */
const ARMING_MS = 600;

/**
 * False until the component has been in sight for a moment. `disarm` starts that moment again.
 * Give the component a `key` that names what it shows, so that nothing new inherits the wait.
 */
export function useArmed(): { isArmed: boolean; disarm: () => void } {
  const [round, setRound] = useState(0);
  const [armedRound, setArmedRound] = useState<number>();
  const disarm = useCallback(() => setRound((last) => last + 1), []);

  useEffect(() => {
    const timer = document.hidden ? undefined : setTimeout(() => setArmedRound(round), ARMING_MS);
    document.addEventListener('visibilitychange', disarm);
    return () => {
      clearTimeout(timer);
      document.removeEventListener('visibilitychange', disarm);
    };
  }, [round, disarm]);

  return { isArmed: armedRound === round, disarm };
}
