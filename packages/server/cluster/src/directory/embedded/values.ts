import type { DataFolder } from './files.js';

/** Compare-and-set values. One that expires points at something in this process, so it never goes to the disk. */
export class Values {
  private readonly entries = new Map<string, { value: string; expiresAtMs: number }>();

  constructor(private readonly folder: DataFolder) {}

  async load(): Promise<void> {
    for (const [key, value] of Object.entries(await this.folder.readValues())) {
      this.entries.set(key, { value, expiresAtMs: Infinity });
    }
  }

  get(key: string): string | undefined {
    const held = this.entries.get(key);
    return held && held.expiresAtMs > Date.now() ? held.value : undefined;
  }

  /** One call at a time. */
  async compareAndSet(
    key: string,
    expected: string | undefined,
    value: string,
    ttlMs = Infinity,
  ): Promise<string | undefined> {
    const held = this.get(key);
    if (held !== expected) return held;
    if (ttlMs === Infinity) await this.folder.writeValues({ ...(await this.folder.readValues()), [key]: value });
    this.entries.set(key, { value, expiresAtMs: Date.now() + ttlMs });
    return value;
  }

  prune(): void {
    for (const key of this.entries.keys()) if (this.get(key) === undefined) this.entries.delete(key);
  }
}
