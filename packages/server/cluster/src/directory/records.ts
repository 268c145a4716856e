// What the directory holds. These records are for servers only: they contain invitation codes and hosts' secrets.
import type { EndReason, LockstepChoices, Room } from '#core/api';
import type { NumberedReport } from '#core/room';
import type { RoomState, SeatSettings } from '#core/seats';
import type { MatchResult, Seed, OptionValues } from '#core/sim';

/** What a room's creator chose. It never changes. */
export interface RoomSettings extends SeatSettings {
  readonly game: string;
  readonly name: string;
  readonly private: boolean;
  readonly passwordHash?: string;
  /** In natural units. */
  readonly options: OptionValues;
  readonly holdStart: boolean;
  readonly lockstep?: LockstepChoices;
  readonly queue?: Room['queue'];
  /** The game has one room with it at a time. */
  readonly key?: string;
  /** Of a world that a player made: the hash of their address. */
  readonly madeBy?: string;
  /** Undefined in a room from version 1 that has no password: its game then decides. */
  readonly replays?: Room['replay'];
}

export interface RoomRecord extends RoomState {
  readonly version: 2;
  readonly id: string;
  /** The invitation code, in its normal form. */
  readonly code: string;
  /** The id of the ended room that this one is the rematch of. It takes over that room's code. */
  readonly follows?: string;
  readonly settings: RoomSettings;
  readonly createdAtMs: number;
  readonly seed: Seed;
  readonly build: string;
  /** The latest of those that ran it before, which its replay may need. */
  readonly formerBuilds?: readonly string[];
  readonly schemaHash: number;
  /** In lockstep clients run the rules too, so the match cannot go on under another build. */
  readonly needsSameBuild: boolean;

  /** Raised whenever the room changes hands. The highest (epoch, host) owns it. */
  readonly epoch: number;
  readonly host: string;
  /** Rises with every change. */
  readonly revision: number;
  readonly udpPort: number;
  /** Set while the room sleeps: no host runs it, a join wakes it, and no sweep looks at it before this wall time. */
  readonly asleepUntilMs?: number;
  /** Of a world whose last run failed: the wall time before which it is not woken. */
  readonly retryAtMs?: number;
  /** Restores since the match last ran for a while. */
  readonly restoresInARow: number;
  /** The build that the match came from, until it has run for a while under its present one. */
  readonly lastGoodBuild?: string;
  /** A build under which it crashed soon after the change. It is not given that one again. */
  readonly failedBuild?: string;

  /** Present exactly when `state` is `ended`. */
  readonly end?: RoomEnd;
}

export interface RoomEnd {
  readonly reason: EndReason;
  readonly atMs: number;
  /** Unknown for a room that no host was running. */
  readonly tick?: number;
  readonly result?: MatchResult;
  /** What the rules threw: for operators, not for players. */
  readonly error?: string;
  /** Those that were undelivered at the end. They go out before the result. */
  readonly reports?: readonly NumberedReport[];
  /** The length of the replay; 0 if there is none. */
  readonly replayBytes: number;
  /** Whether somebody waits to be told: only then does `takeResults` give it. */
  readonly announce: boolean;
}

interface GameOffer {
  readonly id: string;
  readonly build: string;
  /** The layout's `stateHash`: what a checkpoint must agree on. */
  readonly schemaHash: number;
  /** Its `hash`: what a client must agree on. A record of version 1 has this as its `schemaHash`. */
  readonly layoutHash: number;
  /** Whether the build passed its start-up check. */
  readonly passedCheck: boolean;
}

/** What a host says of itself, several times in each lease. */
export interface HostLease {
  /** New at each boot. */
  readonly id: string;
  /** Where other nodes call it, and the secret that they must show. */
  readonly url: string;
  readonly secret: string;
  readonly games: readonly GameOffer[];
  readonly rooms: number;
  readonly maxRooms: number;
  /** From 0, when it takes no new room, to 1: what is left of the scarcest of rooms, CPU and memory. */
  readonly headroom: number;
  /** The same for hosts that share their cores. */
  readonly machine: string;
  /** The cores that the host may use, and those that it does use. */
  readonly cores: number;
  readonly coresUsed: number;
  readonly draining: boolean;
}

export interface HostEntry extends HostLease {
  /** False once the lease has lapsed. The entry stays for a while, so that the host can still be called. */
  readonly live: boolean;
}
