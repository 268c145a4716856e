// Keeps a click from landing on something that the person did not aim at.
import type { RefObject } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';

/** A list that the pointer rests on for hours grows no further. */
const MAX_HELD_ROWS = 200;

const MIN_GUARD_MS = 1000;
/** Someone who is still firing clicks more often than this. */
const CLICK_PAUSE_MS = 600;
const MAX_GUARD_MS = 5000;

export const isTouchScreen = (): boolean => matchMedia('(hover: none) and (pointer: coarse)').matches;

export interface SteadyRow<T> {
  readonly item: T;
  /** It has left the list, and only keeps its place. */
  readonly gone: boolean;
}

/**
 * The rows of a live list. While the pointer is over the element that has the ref, rows keep their places: new ones
 * go last, and those that have gone stay until the pointer leaves.
 */
export function useSteadyRows<E extends HTMLElement, T extends { readonly id: string | number }>(
  items: readonly T[],
): [RefObject<E | null>, readonly SteadyRow<T>[]] {
  const element = useRef<E>(null);
  const shown = useRef<SteadyRow<T>[]>([]);
  const [, rerender] = useState({});
  useLayoutEffect(() => element.current?.addEventListener('pointerleave', () => rerender({})), []);

  // A touch screen's `:hover` stays where the last tap was.
  const held = element.current?.matches(':hover') && !isTouchScreen() ? shown.current : [];
  const unplaced = new Map(items.map((item) => [item.id, item]));
  const rows = held.map(({ item }) => ({ item: unplaced.get(item.id) ?? item, gone: !unplaced.delete(item.id) }));
  if (rows.length < MAX_HELD_ROWS) for (const item of unplaced.values()) rows.push({ item, gone: false });
  return [element, (shown.current = rows)];
}

/** True from when a screen interrupts play until the player has stopped clicking. */
export function useClickGuard(): boolean {
  const [guarded, setGuarded] = useState(true);
  useEffect(() => {
    const shownMs = performance.now();
    const release = () => setGuarded(false);
    let timer = setTimeout(release, MIN_GUARD_MS);
    function postpone() {
      const elapsedMs = performance.now() - shownMs;
      if (elapsedMs > MAX_GUARD_MS) return;
      clearTimeout(timer);
      timer = setTimeout(release, Math.max(CLICK_PAUSE_MS, MIN_GUARD_MS - elapsedMs));
    }
    addEventListener('pointerdown', postpone);
    return () => {
      clearTimeout(timer);
      removeEventListener('pointerdown', postpone);
    };
  }, []);
  return guarded;
}
