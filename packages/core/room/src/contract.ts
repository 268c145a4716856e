// What a GameInstance needs from whoever runs it, and what it tells them.
import type { LockstepSettings } from '#core/lockstep';
import type { Lineup, RoomCommand } from '#core/seats';
import type { Bot } from '#core/session';
import type { Game, MatchResult, OverflowCounters, Seed, OptionValues } from '#core/sim';
import type { Cipher, Credentials } from '#core/wire';
import type { BackEndNews } from './back-end.js';

/** Where datagrams come from and go to. The room only compares these, so the relay can name its sockets in them too. */
export interface Peer {
  readonly address: string;
  readonly port: number;
}

export interface Network {
  /** The bytes are valid only during the call. */
  send(datagram: Uint8Array, to: Peer): void;
  /** Bytes accepted for this peer and not yet written; 0 where there is no such queue. */
  backlogBytes(to: Peer): number;
  /** A connection has opened or moved to this peer. With none, it has closed. */
  peerChanged?(connectionId: number, tokenHash: string, peer: Peer | undefined): void;
}

export type MatchEnd =
  | { readonly reason: 'finished' | 'empty' | 'closed'; readonly tick: number; readonly result?: MatchResult }
  | { readonly reason: 'crashed'; readonly tick: number; readonly error: string };

export interface GameInstanceConfig {
  readonly game: Game;
  /** Plays the room's bots. Without one they stand still. */
  readonly bot?: Bot;
  readonly build: string;
  readonly seed: Seed;
  /** In natural units. Those left out have their defaults. */
  readonly options: OptionValues;
  readonly lineup: Lineup;
  /** The creator's choices for a lockstep game, each in place of its default. */
  readonly lockstep?: Partial<LockstepSettings>;
  /** Goes on from here. Whoever was playing then and is not in the lineup now leaves the match. */
  readonly checkpoint?: Uint8Array;
  /** Those that followed the checkpoint under this same build. Their ticks are run again first. */
  readonly increments?: readonly Uint8Array[];
  readonly cipher: Cipher;
  /** Unpredictable 32-bit numbers, for address challenges and the run's id. */
  readonly randomUint32: () => number;
  readonly network: Network;
  /** Takes what the seat rules need to know. It must not call back into the instance. */
  readonly notify: (command: RoomCommand) => void;
  readonly ended: (end: MatchEnd) => void;
  /** Something went wrong in the author's code, and the match goes on. */
  readonly warn: (message: string, cause?: unknown) => void;
  /** If there is one, each chat line goes to it, and is sent only when it comes back through `say`. */
  readonly screenChat?: (request: ChatRequest) => void;
}

export interface ChatRequest {
  readonly memberId: number;
  /** Empty for a line that is refused. */
  readonly text: string;
  /** The only team that gets it. */
  readonly team?: number;
}

/** The secrets of a token's next connection, which replaces its member's present one as soon as it is used. */
export interface Admission {
  readonly tokenHash: string;
  readonly credentials: Credentials;
}

/** The match as it stands, and what happened since the last save. */
export interface Save {
  readonly tick: number;
  readonly checkpoint: Uint8Array;
  readonly replayChunk: Uint8Array;
  readonly news?: BackEndNews;
}

/** What a match has added to its last save or increment, up to this tick. */
export interface Increment {
  readonly tick: number;
  readonly bytes: Uint8Array;
  readonly news?: BackEndNews;
}

export const DROP_REASONS = ['size', 'type', 'connection', 'tag', 'counter', 'value', 'flood'] as const;
export type DropReason = (typeof DROP_REASONS)[number];

/** Running totals since this instance was made, and present levels. */
export class RoomCounters implements OverflowCounters {
  tick = 0;
  ticks = 0;
  /** Ticks given up on after a stall too long to catch up. */
  skippedTicks = 0;
  players = 0;
  entities = 0;
  sentBytes = 0;
  sentPackets = 0;
  receivedBytes = 0;
  receivedPackets = 0;
  clampedValues = 0;
  failedSpawns = 0;
  inputsOnTime = 0;
  inputsMissed = 0;
  readonly dropped = Object.fromEntries(DROP_REASONS.map((reason) => [reason, 0])) as Record<DropReason, number>;
}
