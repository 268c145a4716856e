import type { Redis } from 'ioredis';
import { coalesce } from '../../concurrency.js';
import { REPLICA_TIMEOUT_MS } from '../../limits.js';
import { DirectoryError } from '../store.js';
import { answerOf } from './connection.js';

/** Waits until a replica has a write, so that the loss of the primary cannot undo it. */
export class Replicas {
  private connections = 0;
  /** WAIT blocks the connection, so one serves all the writes that were answered before it. */
  private readonly wait = coalesce(() => this.askReplicas());

  constructor(private readonly redis: Redis) {
    redis.on('close', () => this.connections++);
  }

  /** Resolves as `write` does, but only once a replica has it. A primary with no replica has nothing to wait for. */
  async confirm<T>(write: Promise<T>, isNeeded: (answer: T) => unknown): Promise<T> {
    const { connections } = this;
    const answer = await write;
    if (!isNeeded(answer)) return answer;
    await this.wait();
    // WAIT speaks only for the writes of its own connection.
    if (this.connections !== connections) throw new DirectoryError('Redis failed: the connection broke');
    return answer;
  }

  private async askReplicas(): Promise<void> {
    const info = await answerOf(this.redis.info('replication'));
    if (!info.includes('role:master')) throw new DirectoryError('Redis failed: it is no longer the primary');
    if (!info.includes('state=online')) return;
    if ((await answerOf(this.redis.wait(1, REPLICA_TIMEOUT_MS))) === 0) {
      throw new DirectoryError('Redis failed: no replica confirmed the write');
    }
  }
}
