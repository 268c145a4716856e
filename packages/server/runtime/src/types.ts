import type { Logger } from 'pino';
import type { Registry } from 'prom-client';
import type { BuiltGame } from '#server/builds';
import type { ChatRequest, GameInstanceConfig, Increment, MatchEnd, Save } from '#core/room';
import type { RoomCommand } from '#core/seats';

export interface ManagerOptions {
  /** Both ends included. */
  readonly udpPorts: { readonly first: number; readonly last: number };
  /** Default: every interface, IPv4 and IPv6. */
  readonly bind?: string;
  readonly maxRooms: number;
  /** Default 1. With `auto`, matches share threads for as long as they are cheap. */
  readonly matchesPerThread?: number | 'auto';
  /** The cores used by all the hosts on this machine, where there may be several. */
  readonly hostsCores?: () => number;
  /** How many matches would come to this host if another died. */
  readonly failoverShare?: () => number;
  /** How many hosts the cluster has. Default 1. */
  readonly hostCount?: () => number;
  readonly registry: Registry;
  readonly log: Logger;
}

/** What a thread and a port can be readied with, before the match's state is known. */
export interface MatchIdentity {
  /** The room's id. */
  readonly id: string;
  readonly game: BuiltGame;
  /** Given for a new room, which is refused if it would cost more CPU than is left. */
  readonly newRoom?: Pick<MatchSetup, 'options'>;
}

export type MatchSetup = Pick<
  GameInstanceConfig,
  'seed' | 'options' | 'lineup' | 'lockstep' | 'checkpoint' | 'increments'
> & { readonly screensChat?: boolean; readonly checkpointSpacing?: number };

/** A thread's death, from want of memory or a throw outside a tick, is a crash. Stacks name the author's files. */
export type MatchOutcome = MatchEnd | { readonly reason: 'hung'; readonly tick: number; readonly error: string };

/** None is called before the match's start resolves, nor after `ended`, `interrupted`, `kill` or a suspension. */
export interface MatchListener {
  /** What the seat rules need to know of the match. */
  command(command: RoomCommand): void;
  /** With `screensChat`: resolves to the text to send, which may be empty. It must not reject. */
  screenChat?(line: ChatRequest): Promise<string>;
  /** Of the author's code, with their own files and lines. */
  warn?(message: string): void;
  /** At once, and then every few seconds. Each holds the part of the replay since the one before. */
  save(save: Save): void;
  /** Several times a second, while ticks run. */
  increment(increment: Increment): void;
  /**
   * `lastSave` completes the replay. After a crash its checkpoint is empty. A hang or a thread's death leaves none.
   * Clients are told of the end if the promise, which must not reject, resolves to true.
   */
  ended(outcome: MatchOutcome, lastSave: Save | undefined): Promise<boolean>;
  /** Another match took down the thread that this one shared. Restore it from its last save. */
  interrupted(): void;
  /** It should not share its thread any longer. Suspend it and start it again, and it gets one of its own. */
  outgrewThread?(): void;
}

export type Shortage = 'rooms' | 'ports' | 'cpu' | 'memory' | 'threads';

/** Shares are of the cores that this process may use, over the last few seconds. */
export interface HostLoad {
  /** Reserved and starting ones included. */
  readonly rooms: number;
  /** The lesser of `maxRooms` and the number of ports. */
  readonly maxRooms: number;
  readonly cores: number;
  readonly tickShare: number;
  readonly cpuShare: number;
  /** From 0 to 1: what is left of the scarcest of rooms, CPU and memory. */
  readonly headroom: number;
  /** Why a new room would be refused now, if it would. */
  readonly shortage: Shortage | undefined;
}

const SHORTAGES: Record<Shortage, string> = {
  rooms: 'This host runs as many rooms as it may',
  ports: 'This host has no free UDP port',
  cpu: 'This host is short of CPU',
  memory: 'This host is short of memory',
  threads: 'This host could not start a thread',
};

export class NoCapacityError extends Error {
  override name = 'NoCapacityError';

  constructor(readonly shortage: Shortage) {
    super(SHORTAGES[shortage]);
  }
}

/** The rules threw or hung while loading, or the checkpoint could not be restored. */
export class MatchStartError extends Error {
  override name = 'MatchStartError';
}
