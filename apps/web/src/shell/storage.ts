import { useEffect, useState } from 'preact/hooks';

/** A value that outlasts a reload. Where the browser refuses storage, it lasts as long as the page. */
export class Stored<T> {
  private current: T;
  private readonly listeners = new Set<(value: T) => void>();

  constructor(
    private readonly area: 'localStorage' | 'sessionStorage',
    private readonly key: string,
    initial: T,
  ) {
    try {
      this.current = (JSON.parse(window[area].getItem(key) ?? 'null') as T | null) ?? initial;
    } catch {
      this.current = initial;
    }
  }

  get value(): T {
    return this.current;
  }

  set value(value: T) {
    this.current = value;
    for (const listener of this.listeners) listener(value);
    try {
      window[this.area].setItem(this.key, JSON.stringify(value));
    } catch {
      // The copy in memory serves.
    }
  }

  watch(listener: (value: T) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }
}

export function useStored<T>(stored: Stored<T>): T {
  const [value, setValue] = useState(stored.value);
  useEffect(() => {
    setValue(stored.value);
    return stored.watch(setValue);
  }, [stored]);
  return value;
}
