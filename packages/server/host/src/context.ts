import type { Logger } from 'pino';
import type { Registry } from 'prom-client';
import type { BuiltGame } from '#server/builds';
import type { Directory, HostPool, Retention, RoomRecord } from '#server/cluster';
import type { GameInstanceManager } from '#server/runtime';
import type { HostMetrics } from './metrics.js';

export interface HostOptions {
  readonly directory: Directory;
  readonly manager: GameInstanceManager;
  readonly games: ReadonlyMap<string, BuiltGame>;
  readonly pool: HostPool;
  readonly log: Logger;
  readonly registry: Registry;
  readonly publicHost?: string;
  /** How long a seat that was never used is held. */
  readonly seatTimeoutMs: number;
  /** How long a dropped player's seat is held, and so a room whose host is gone. */
  readonly rejoinTimeoutMs: number;
  readonly emptyTimeoutMs: number;
  readonly drainTimeoutMs: number;
  readonly retention?: Partial<Retention>;
  /** Called at least once for each room that ends, and again, across restarts too, until it resolves. */
  readonly onResult?: (record: RoomRecord) => Promise<void>;
}

/** What the parts of one host share. */
export interface HostContext extends HostOptions {
  readonly id: string;
  readonly metrics: HostMetrics;
}
