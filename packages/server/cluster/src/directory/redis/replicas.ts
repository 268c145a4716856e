import type { Redis } from 'ioredis';
import { REPLICA_TIMEOUT_MS } from '../../limits.js';
import { DirectoryError } from '../store.js';
import { answerOf } from './connection.js';

/** Waits until a replica has a write, so that the loss of the primary cannot undo it. */
export class Replicas {
  private connections = 0;
  private waiting: Promise<unknown> = Promise.resolve();
  private next: Promise<void> | undefined;

  constructor(private readonly redis: Redis) {
    redis.on('close', () => this.connections++);
  }

  /** Resolves as `write` does, but only once a replica has it. A primary with no replica has nothing to wait for. */
  async confirm<T>(write: Promise<T>, isNeeded: (answer: T) => boolean = () => true): Promise<T> {
    const { connections } = this;
    const answer = await write;
    if (!isNeeded(answer)) return answer;
    // WAIT blocks the connection, so one serves all the writes that were answered before it.
    this.next ??= this.waiting.then(() => this.wait());
    this.waiting = this.next.catch(() => {});
    await this.next;
    // WAIT speaks only for the writes of its own connection.
    if (this.connections !== connections) throw new DirectoryError('Redis failed: the connection broke');
    return answer;
  }

  private async wait(): Promise<void> {
    this.next = undefined;
    const info = await answerOf(this.redis.info('replication'));
    if (!info.includes('role:master')) throw new DirectoryError('Redis failed: it is no longer the primary');
    if (!info.includes('state=online')) return;
    if ((await answerOf(this.redis.wait(1, REPLICA_TIMEOUT_MS))) === 0) {
      throw new DirectoryError('Redis failed: no replica confirmed the write');
    }
  }
}
