import { useEffect } from 'preact/hooks';
import { useDocumentEvent } from '../shell/hooks.js';

interface Handlers {
  /** While the page has the keyboard, the game gets no key events. */
  readonly pageHasKeyboard: boolean;
  /** Undefined leaves Tab and Enter to move the focus and press buttons. */
  readonly play: { scores(shown: boolean): void; chat(toTeam: boolean): void } | undefined;
  escape(): void;
  mute(): void;
  network(): void;
}

/** The keys that the page keeps. Views listen on `window`, so what is stopped at the document never reaches them. */
export function useMatchKeys({ pageHasKeyboard, play, escape, mute, network }: Handlers): void {
  // Views let go of held keys when the window loses the focus.
  useEffect(() => void (pageHasKeyboard && dispatchEvent(new Event('blur'))), [pageHasKeyboard]);

  useDocumentEvent('keydown', (event) => {
    const typing = event.target instanceof Element && event.target.matches('input, textarea, :read-write');
    if (pageHasKeyboard || typing) event.stopPropagation();
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;

    const action = actionOf(event, typing);
    if (!action) return;
    event.preventDefault();
    event.stopPropagation();
    if (!event.repeat) action();
  });
  useDocumentEvent('keyup', (event) => event.key === 'Tab' && play?.scores(false));

  function actionOf({ key, code, shiftKey }: KeyboardEvent, typing: boolean): (() => void) | undefined {
    if (key === 'Escape') return document.querySelector('dialog[open]') ? undefined : escape;
    if (typing) return undefined;
    if (key.toLowerCase() === 'm') return mute;
    if (code === 'Backquote') return network;
    if (pageHasKeyboard || !play) return undefined;
    if (key === 'Tab') return () => play.scores(true);
    return key === 'Enter' ? () => play.chat(shiftKey) : undefined;
  }
}
