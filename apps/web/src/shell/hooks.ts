import type { RefObject } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';

export interface Loaded<T> {
  readonly value?: T;
  readonly error?: unknown;
}

/** Runs `load` whenever `inputs` change, and ignores an answer that a later call has overtaken. */
export function useLoaded<T>(load: () => Promise<T>, inputs: unknown[]): Loaded<T> {
  const [loading, setLoading] = useState<Loaded<T>>({});
  useEffect(() => {
    let current = true;
    setLoading({});
    load().then(
      (value) => current && setLoading({ value }),
      (error: unknown) => current && setLoading({ error }),
    );
    return () => void (current = false);
  }, inputs);
  return loading;
}

export interface AsyncAction {
  readonly busy: boolean;
  readonly error: unknown;
  /**
   * Does nothing while an earlier run is under way, so a double click acts once. The signal aborts when the component
   * goes, as when its dialog is closed or its page is left.
   */
  run(work: (signal: AbortSignal) => Promise<unknown>): void;
}

export function useAction(): AsyncAction {
  const [state, setState] = useState<{ busy: boolean; error?: unknown }>({ busy: false });
  const running = useRef(false);
  const [mounted] = useState(() => new AbortController());
  useLayoutEffect(() => () => mounted.abort(), []);
  function run(work: (signal: AbortSignal) => Promise<unknown>) {
    if (running.current) return;
    running.current = true;
    setState({ busy: true });
    work(mounted.signal)
      .finally(() => (running.current = false))
      .then(
        () => setState({ busy: false }),
        (error: unknown) => setState({ busy: false, error }),
      );
  }
  return { busy: state.busy, error: state.error, run };
}

/** For listeners and timers that outlive the render that made them. */
function useLatest<T>(value: T): { readonly current: T } {
  const latest = useRef(value);
  latest.current = value;
  return latest;
}

/** Reads something that changes far more often than a person can follow. */
export function useSampled<T>(read: () => T, everyMs: number): T {
  const latest = useLatest(read);
  const [value, setValue] = useState(read);
  useEffect(() => {
    const timer = setInterval(() => setValue(latest.current()), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return value;
}

/** The latest `kept` samples of something, oldest first. It is never empty. */
export function useSamples<T>(read: () => T, everyMs: number, kept: number): readonly T[] {
  const latest = useLatest(read);
  const [samples, setSamples] = useState(() => [read()]);
  useEffect(() => {
    const timer = setInterval(() => setSamples((earlier) => [...earlier, latest.current()].slice(-kept)), everyMs);
    return () => clearInterval(timer);
  }, [everyMs, kept]);
  return samples;
}

export function useDocumentEvent<E extends keyof DocumentEventMap>(
  type: E,
  listener: (event: DocumentEventMap[E]) => void,
): void {
  const latest = useLatest(listener);
  useLayoutEffect(() => {
    const forward = (event: DocumentEventMap[E]) => latest.current(event);
    document.addEventListener(type, forward);
    return () => document.removeEventListener(type, forward);
  }, [type]);
}

/** Focuses the first control inside an element when it appears. The `autofocus` attribute works only once a page. */
export function useAutofocus<E extends HTMLElement>(selector = 'input, .primary'): RefObject<E | null> {
  const element = useRef<E>(null);
  useLayoutEffect(() => element.current?.querySelector<HTMLElement>(selector)?.focus({ preventScroll: true }), []);
  return element;
}
