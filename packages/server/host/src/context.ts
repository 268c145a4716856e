import type { Logger } from 'pino';
import type { Registry } from 'prom-client';
import type { Report } from '#core/api';
import type { Person, SeatTimeouts } from '#core/seats';
import type { BuiltGame } from '#server/builds';
import type { Clock, RandomBytes, Directory, HostPool, Retention, RoomRecord } from '#server/cluster';
import type { Gateways } from '#server/gateway';
import type { GameInstanceManager } from '#server/runtime';
import type { FrameLog } from './frame-log.js';
import type { HostMetrics } from './metrics.js';
import type { RoomTable } from './room-table.js';

export interface HostOptions extends SeatTimeouts {
  readonly clock: Clock;
  readonly randomBytes: RandomBytes;
  readonly directory: Directory;
  /** What runs the matches: threads, or a simulation. */
  readonly manager: Pick<GameInstanceManager, 'reserve' | 'load' | 'warm'>;
  readonly games: ReadonlyMap<string, BuiltGame>;
  /** Those of `games` that failed their start-up check. They take over no match from another build. */
  readonly failedBuilds?: ReadonlySet<string>;
  /** An earlier build of a game, if it is kept. */
  readonly storedBuild?: (current: BuiltGame, build: string) => Promise<BuiltGame | undefined>;
  readonly pool: HostPool;
  readonly log: Logger;
  readonly registry: Registry;
  readonly publicHost?: string;
  /** Where rooms listen, if that is one address. */
  readonly udpAddress?: string;
  /** Those that players reach at `publicHost`. */
  readonly gateways?: Pick<Gateways, 'answer'>;
  readonly drainTimeoutMs: number;
  readonly retention?: Partial<Retention>;
  /** Resolves to the text to send, if any. */
  readonly filterChat?: (record: RoomRecord, sender: Person, text: string) => Promise<string | undefined>;
  /** Called at least once for each room that ends, and again, across restarts too, until it resolves. */
  readonly onResult?: (record: RoomRecord) => Promise<void>;
  /** Likewise for each report, in a room's order, and before that room's result. */
  readonly onReport?: (report: Report) => Promise<void>;
}

/** What the parts of one host share. */
export interface HostContext extends HostOptions {
  readonly id: string;
  readonly metrics: HostMetrics;
  readonly rooms: RoomTable;
  readonly frameLog: FrameLog;
  /** Starts to deliver the results that are due, ahead of the next round. */
  readonly deliverResults: () => void;
}
