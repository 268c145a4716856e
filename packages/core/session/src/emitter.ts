type Listener = (...args: never) => void;

/**
 * Events wait until `flush`, which the session calls when it is between two pieces of work. So a listener always sees
 * a whole packet applied, may call anything, and cannot spoil a packet by throwing.
 */
export class Emitter<Events extends Record<keyof Events, unknown[]>> {
  /** No event is emitted until the caller has had the chance to add listeners. */
  paused = false;
  /** The lists are replaced, never changed, so a listener may add or remove others. */
  private readonly listeners: { [E in keyof Events]?: readonly Listener[] } = {};
  private readonly waiting: { event: keyof Events; args: unknown[] }[] = [];
  private next = 0;
  private flushing = false;

  on<E extends keyof Events>(event: E, listener: (...args: Events[E]) => void): () => void {
    this.listeners[event] = [...(this.listeners[event] ?? []), listener];
    return () => {
      this.listeners[event] = this.listeners[event]?.filter((other) => other !== listener);
    };
  }

  emit<E extends keyof Events>(event: E, ...args: Events[E]): void {
    if (this.paused || this.listeners[event]) this.waiting.push({ event, args });
  }

  flush(): void {
    // Most calls find nothing waiting, and setting an array's length is slow.
    if (this.paused || this.flushing || this.waiting.length === 0) return;
    this.flushing = true;
    try {
      while (this.next < this.waiting.length) {
        const { event, args } = this.waiting[this.next++];
        for (const listener of this.listeners[event] ?? []) listener(...(args as never));
      }
      this.waiting.length = this.next = 0;
    } finally {
      this.flushing = false;
    }
  }
}
