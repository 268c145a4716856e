import type { Logger } from 'pino';
import type { Registry } from 'prom-client';
import type { Person } from '#core/seats';
import type { BuildStore, BuiltGame } from '#server/builds';
import type { Clock, Directory, HostPool, RandomBytes } from '#server/cluster';
import type { Arrivals } from './arrivals.js';
import type { Catalog } from './catalog.js';
import type { HookRunner, LobbyHooks } from './hooks.js';
import type { Locator } from './locator.js';
import type { Quotas } from './quotas.js';
import type { RoomIndex } from './room-index.js';

export interface LobbyManagerOptions {
  readonly clock: Clock;
  readonly randomBytes: RandomBytes;
  readonly directory: Directory;
  readonly pool: HostPool;
  readonly games: ReadonlyMap<string, BuiltGame>;
  readonly builds: BuildStore;
  readonly hooks: LobbyHooks;
  readonly quotas: Quotas;
  readonly registry: Registry;
  readonly log: Logger;
}

/** What the parts of one lobby share. */
export interface LobbyContext extends LobbyManagerOptions {
  readonly catalog: Catalog;
  readonly index: RoomIndex;
  readonly locator: Locator;
  readonly hookRunner: HookRunner;
  readonly arrivals: Arrivals;
}

/** Whoever sent a request. */
export interface Caller extends Person {
  /** As the limits count it. Undefined for the studio's back end, to which no limit or hook applies. */
  readonly address: string | undefined;
  /** Whether the connection has closed, so that no answer can reach them. */
  isGone(): boolean;
  /** Rejects if the address has created too many rooms lately. */
  countCreate(): Promise<void>;
}
