import { useLayoutEffect, useState } from 'preact/hooks';

/** A value that lives outside any component. */
export class Observable<T> {
  private readonly listeners = new Set<(value: T) => void>();

  constructor(private current: T) {}

  get value(): T {
    return this.current;
  }

  set value(value: T) {
    this.current = value;
    for (const listener of this.listeners) listener(value);
  }

  watch(listener: (value: T) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }
}

/** A value that outlasts a reload. Where the browser refuses storage, it lasts as long as the page. */
export function stored<T>(area: 'localStorage' | 'sessionStorage', key: string, initial: T): Observable<T> {
  const observable = new Observable(initial);
  try {
    observable.value = (JSON.parse(window[area].getItem(key) ?? 'null') as T | null) ?? initial;
  } catch {
    // Storage cannot be read, so the initial value is used.
  }
  observable.watch((value) => {
    try {
      window[area].setItem(key, JSON.stringify(value));
    } catch {
      // Storage cannot be written, so the value lasts only in memory.
    }
  });
  return observable;
}

export function useObserved<T>(observable: Observable<T>): T {
  const [, setValue] = useState(observable.value);
  useLayoutEffect(() => {
    setValue(observable.value);
    return observable.watch(setValue);
  }, [observable]);
  return observable.value;
}
