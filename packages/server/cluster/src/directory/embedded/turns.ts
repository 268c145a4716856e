import { DirectoryError } from '../directory.js';

/** Runs the disk work for each key one piece at a time, and that for different keys side by side. */
export class Turns {
  private readonly last = new Map<string, Promise<unknown>>();

  async take<T>(key: string, work: () => Promise<T>): Promise<T> {
    const before = this.last.get(key) ?? Promise.resolve();
    const turn = before.then(work, work);
    this.last.set(key, turn);
    try {
      return await turn;
    } catch (cause) {
      throw new DirectoryError(`The data folder failed: ${(cause as Error).message}`);
    } finally {
      if (this.last.get(key) === turn) this.last.delete(key);
    }
  }

  async finished(): Promise<void> {
    await Promise.allSettled(this.last.values());
  }
}
