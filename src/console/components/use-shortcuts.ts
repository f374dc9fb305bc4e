import { useEffect, useEffectEvent } from 'react';

/** After a character that is no shortcut, somebody is taken to be writing until they pause this long. */
const WRITING_PAUSE_MS = 1000;

let lastWrittenAtMs = Number.NEGATIVE_INFINITY;

// This listens on the window, so it hears of a key after every shortcut has had the chance to take it.
window.addEventListener('keydown', (event) => {
  const isCharacter = event.key?.length === 1 && !event.ctrlKey && !event.metaKey;
  // A space also presses buttons and scrolls, so it counts as writing only after other writing.
  if (isCharacter && !event.defaultPrevented && (event.key !== ' ' || isWriting(event)))
    lastWrittenAtMs = event.timeStamp;
});

function isWriting({ key, timeStamp }: KeyboardEvent): boolean {
  return key.length === 1 && timeStamp - lastWrittenAtMs < WRITING_PAUSE_MS;
}

/**
 * Acts on single keys. A held key, a chord, a letter amid writing and anything typed into a field do nothing.
 * Prose can still begin with a shortcut, so one may move or open something, and must never decide.
 */
export function useShortcuts(actions: Record<string, (() => void) | undefined>): void {
  useKeyDown((event) => {
    if (event.repeat || event.isComposing || event.ctrlKey || event.metaKey || event.altKey || event.shiftKey)
      return;
    const isInField = event.target instanceof Element && event.target.matches('input, textarea, select');
    if (isInField || isWriting(event) || document.querySelector('dialog[open]')) return;
    const action = actions[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  });
}

/** Hears every key on the page for as long as the caller is mounted. */
export function useKeyDown(listener: (event: KeyboardEvent) => void): void {
  const onKeyDown = useEffectEvent(listener);
  useEffect(() => {
    document.addEventListener('keydown', onKeyDown);
    return () => document.removeEventListener('keydown', onKeyDown);
  }, []);
}
